/* The two families of MPI. See Note [MPI without mpi.h]. */
#include "hooks/mpi.h"

enum { OPEN_MPI_NO_PROCESS = -2, MPICH_NO_PROCESS = -1 };

static void count_open_mpi_status(struct messages *received, const void *bytes)
{
	const struct {
		int source, tag, error, cancelled;
		size_t size;
	} *status = bytes;

	if (!status->cancelled && status->source != OPEN_MPI_NO_PROCESS)
		messages_add(received, status->size);
}

static void count_mpich_status(struct messages *received, const void *bytes)
{
	const struct {
		uint32_t size_low, size_high_and_cancelled;
		int source, tag, error;
	} *status = bytes;

	if (!(status->size_high_and_cancelled & 1) && status->source != MPICH_NO_PROCESS)
		messages_add(received, (uint64_t)(status->size_high_and_cancelled >> 1) << 32 | status->size_low);
}

static const struct mpi_abi *find_abi(void)
{
	/* Filled in here, as a table of pointers would cost every process its relocations. */
	static struct mpi_abi open_mpi, mpich;

	if (next_find_anywhere("ompi_mpi_comm_world")) {
		open_mpi = (struct mpi_abi){ sizeof(void *), 24,      OPEN_MPI_NO_PROCESS,
					     (void *)1,	     nullptr, count_open_mpi_status };
		return &open_mpi;
	}
	if (next_find_anywhere("MPIR_Dup_fn")) {
		mpich = (struct mpi_abi){
			sizeof(int), 20, MPICH_NO_PROCESS, (void *)-1, (void *)1, count_mpich_status
		};
		return &mpich;
	}
	return nullptr;
}

const struct mpi_abi *mpi_abi(void)
{
	static const struct mpi_abi *abi;
	static bool known;

	if (!LOAD(known)) {
		PUBLISH(abi, find_abi());
		PUBLISH(known, true);
	}
	return LOAD(abi);
}

#define ASK(name, about, answer) (((int (*)(handle, void *))NEXT_MPI(name))(about, answer) == MPI_OK)

/* With a count of 0, the type need not be valid. */
uint64_t mpi_bytes(int64_t count, handle type)
{
	int64_t size = 0;

	return count > 0 && ASK("PMPI_Type_size_x", type, &size) && size > 0 ? (uint64_t)(count * size) : 0;
}

bool mpi_place(handle group, int *rank, int *size)
{
	int between = 1;

	return ASK("PMPI_Comm_test_inter", group, &between) && !between && ASK("PMPI_Comm_rank", group, rank) &&
	       ASK("PMPI_Comm_size", group, size);
}

int mpi_absent(void)
{
	return MPI_FAILED;
}
