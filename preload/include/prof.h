/* Lets a C or C++ program steer libprof. See libprof(7).
 *
 * Nothing needs to be linked. Without the profiler, each call does nothing. Any thread may call these, but not from a
 * signal handler. */
#ifndef PROF_H
#define PROF_H

#include <dlfcn.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum prof_request {
	PROF_START_TICKS,
	PROF_STOP_TICKS,
	PROF_START_CENSUS,
	PROF_STOP_CENSUS,
	PROF_REQUEST_CENSUS,
	PROF_MARK,
	PROF_ENTER,
	PROF_LEAVE
};

typedef void prof_control_function(int request, const char *text);

/* Inlined even at -O0, so that the profiler sees the calling function. */
#define PROF_INLINE static __inline__ __attribute__((always_inline, artificial, unused))

static __inline__ __attribute__((unused)) void prof_absent(int request, const char *text)
{
	(void)request;
	(void)text;
}

/* A weak symbol would stay null in an executable that is not position-independent, so ask the loader. */
static __attribute__((unused, noinline)) prof_control_function *prof_find(void)
{
	prof_control_function *found = prof_absent;
	void *symbol = dlsym(NULL, "libprof_control"); /* RTLD_DEFAULT, which strict C hides */

	if (symbol)
		__builtin_memcpy(&found, &symbol, sizeof(found));
	else
		(void)dlerror();
	return found;
}

PROF_INLINE void prof_send(int request, const char *text)
{
	static prof_control_function *known;
	prof_control_function *control = __atomic_load_n(&known, __ATOMIC_RELAXED);

	if (!control) {
		control = prof_find();
		__atomic_store_n(&known, control, __ATOMIC_RELAXED);
	}
	control(request, text);
	__asm__ __volatile__(""); /* no tail call */
}

/* Allocation is counted while ticks or the census are on. */
PROF_INLINE void prof_start_ticks(void)
{
	prof_send(PROF_START_TICKS, "");
}

PROF_INLINE void prof_stop_ticks(void)
{
	prof_send(PROF_STOP_TICKS, "");
}

PROF_INLINE void prof_start_census(void)
{
	prof_send(PROF_START_CENSUS, "");
}

PROF_INLINE void prof_stop_census(void)
{
	prof_send(PROF_STOP_CENSUS, "");
}

/* Takes one census now, even while the census is stopped. */
PROF_INLINE void prof_request_census(void)
{
	prof_send(PROF_REQUEST_CENSUS, "");
}

/* Marks this moment in the heap profile. The label is copied, up to 55 bytes. */
PROF_INLINE void prof_mark(const char *label)
{
	prof_send(PROF_MARK, label);
}

/* Until the matching prof_leave(), this thread's costs go under a cost centre of this name. Regions nest, and may
 * outlive the function that entered them. A forked child starts outside all regions. */
PROF_INLINE void prof_enter(const char *name)
{
	prof_send(PROF_ENTER, name);
}

PROF_INLINE void prof_leave(void)
{
	prof_send(PROF_LEAVE, "");
}

#ifdef __cplusplus
}
#endif

#endif
