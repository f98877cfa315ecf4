/* What the hooks need to know of an MPI library, without its header.
 * Context: ordinary.
 *
 * Note [MPI without mpi.h]
 * A handle is a pointer in Open MPI and an int in MPICH and its kin, but either travels in one word, so we pass them on
 * unread. The few constants and the layout of a status are part of each family's fixed ABI. Under any other MPI, calls
 * are timed and no messages are counted. Questions are asked only after the program's call has succeeded, and only of
 * arguments that it used, so no error handler runs because of us. */
#ifndef PROF_MPI_H
#define PROF_MPI_H

#include "hooks/waits.h"

typedef uintptr_t handle;

enum { MPI_OK = 0, MPI_FAILED = 1, MPI_LARGEST_STATUS = 24 };

struct mpi_abi {
	size_t handle_size, status_size;
	int no_process;
	const void *in_place, *no_status;
	void (*count_status)(struct messages *received, const void *status);
};

/* Null if it is of neither family. */
const struct mpi_abi *mpi_abi(void);

uint64_t mpi_bytes(int64_t count, handle type);

/* False for an intercommunicator. */
bool mpi_place(handle group, int *rank, int *size);

/* Stands in for a function that the process lacks. */
int mpi_absent(void);

#define NEXT_MPI(name) (NEXT_BY(next_find_anywhere, name) ?: (void *)mpi_absent)

/* Open MPI's Fortran calls the PMPI_ name. Each name goes on to its own next definition, so other tools still work. */
#define MPI_NAME(name, base, parameters, arguments)                                                                    \
	WAIT_HOOK_AS(name, NEXT_MPI(#name), int, name, parameters, arguments)                                          \
	{                                                                                                              \
		return both_##base(real, UNWRAP arguments);                                                            \
	}

/* The block that follows sees the parameters, `real` and `wait`, and makes the call. */
#define MPI_HOOK(name, parameters, arguments)                                                                          \
	typedef int name##_real parameters;                                                                            \
	static ALWAYS_INLINE int count_##name(name##_real *real, struct wait *wait, UNWRAP parameters);                \
	static NOINLINE WAITS_ONLY int both_##name(name##_real *real, UNWRAP parameters)                               \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		if (!wait_begin(&wait, "MPI_" #name, RAW_WAIT_MPI, WAIT_BRIEF))                                        \
			return real arguments;                                                                         \
		int result = mpi_abi() ? count_##name(real, &wait, UNWRAP arguments) : real arguments;                 \
		wait_end(&wait);                                                                                       \
		return result;                                                                                         \
	}                                                                                                              \
	MPI_NAME(MPI_##name, name, parameters, arguments)                                                              \
	MPI_NAME(PMPI_##name, name, parameters, arguments)                                                             \
	static ALWAYS_INLINE int count_##name(name##_real *real, [[maybe_unused]] struct wait *wait, UNWRAP parameters)

/* The whole hook, for a call that needs nothing done before it. */
#define MPI_COUNTED(name, parameters, arguments, count_messages)                                                       \
	MPI_HOOK(name, parameters, arguments)                                                                          \
	{                                                                                                              \
		int result = real arguments;                                                                           \
		if (result == MPI_OK) {                                                                                \
			count_messages;                                                                                \
		}                                                                                                      \
		return result;                                                                                         \
	}

#endif
