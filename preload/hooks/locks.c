/* Waits for other threads. A lock is tried first, so that a free one needs no clock. */
#include "hooks/seccomp.h"
#include "hooks/waits.h"

#include <errno.h>
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/sem.h>
#include <sys/single_threaded.h>
#include <threads.h>

enum { GLIBC_ROBUST_MUTEX = 16 }; /* in __kind */

/* A call with a bad deadline may fail even on a free lock, so it is not tried. */
static bool is_deadline(clockid_t clock, const struct timespec *time)
{
	return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && time && (uint64_t)time->tv_nsec < NS_PER_SECOND;
}

/* glibc's trylock leaves an unrecoverable robust mutex locked, and lacks the shortcut that its lock has for a process
 * of one thread. In both cases we only look. */
#define MUTEX(name, parameters, arguments, may_try)                                                                    \
	WAIT_HOOK(int, name, parameters, arguments)                                                                    \
	{                                                                                                              \
		pthread_mutex_t *plain = (pthread_mutex_t *)mutex;                                                     \
		bool robust = plain->__data.__kind & GLIBC_ROBUST_MUTEX;                                               \
		if ((robust || __libc_single_threaded) && !LOAD(plain->__data.__lock))                                 \
			return real arguments;                                                                         \
		if (!robust && (may_try) && try_mutex(plain))                                                          \
			return 0;                                                                                      \
		return TIMED(RAW_WAIT_MUTEX, arguments, );                                                             \
	}

static ALWAYS_INLINE bool try_mutex(pthread_mutex_t *mutex)
{
	return NEXT(pthread_mutex_trylock)(mutex) == 0;
}

MUTEX(pthread_mutex_lock, (pthread_mutex_t * mutex), (mutex), true)
MUTEX(pthread_mutex_timedlock, (pthread_mutex_t * mutex, const struct timespec *time), (mutex, time), true)
MUTEX(pthread_mutex_clocklock, (pthread_mutex_t * mutex, clockid_t clock, const struct timespec *time),
      (mutex, clock, time), is_deadline(clock, time))
MUTEX(mtx_lock, (mtx_t * mutex), (mutex), true)
MUTEX(mtx_timedlock, (mtx_t * mutex, const struct timespec *time), (mutex, time), true)

#define TRIED(kind, name, parameters, arguments, taken)                                                                \
	WAIT_HOOK(int, name, parameters, arguments)                                                                    \
	{                                                                                                              \
		return (taken) ? 0 : TIMED(kind, arguments, );                                                         \
	}

#define RWLOCK(side)                                                                                                   \
	static ALWAYS_INLINE bool try_##side(pthread_rwlock_t *lock)                                                   \
	{                                                                                                              \
		return NEXT(pthread_rwlock_try##side)(lock) == 0;                                                      \
	}                                                                                                              \
	TRIED(RAW_WAIT_RWLOCK, pthread_rwlock_##side, (pthread_rwlock_t * lock), (lock), try_##side(lock))             \
	TRIED(RAW_WAIT_RWLOCK, pthread_rwlock_timed##side, (pthread_rwlock_t * lock, const struct timespec *time),     \
	      (lock, time), is_deadline(CLOCK_REALTIME, time) && try_##side(lock))                                     \
	TRIED(RAW_WAIT_RWLOCK, pthread_rwlock_clock##side,                                                             \
	      (pthread_rwlock_t * lock, clockid_t clock, const struct timespec *time), (lock, clock, time),            \
	      is_deadline(clock, time) && try_##side(lock))

RWLOCK(rdlock)
RWLOCK(wrlock)

static ALWAYS_INLINE bool try_semaphore(sem_t *semaphore, bool cancellation_point)
{
	int error = errno;

	if (cancellation_point)
		pthread_testcancel();
	if (NEXT(sem_trywait)(semaphore) == 0)
		return true;
	errno = error;
	return false;
}

TRIED(RAW_WAIT_SEMAPHORE, sem_wait, (sem_t * semaphore), (semaphore), try_semaphore(semaphore, true))
TRIED(RAW_WAIT_SEMAPHORE, sem_timedwait, (sem_t * semaphore, const struct timespec *time), (semaphore, time),
      is_deadline(CLOCK_REALTIME, time) && try_semaphore(semaphore, true))
TRIED(RAW_WAIT_SEMAPHORE, sem_clockwait, (sem_t * semaphore, clockid_t clock, const struct timespec *time),
      (semaphore, clock, time), is_deadline(clock, time) && try_semaphore(semaphore, false))
BLOCKING(RAW_WAIT_SEMAPHORE, int, semop, (int set, struct sembuf *steps, size_t count), (set, steps, count))
BLOCKING(RAW_WAIT_SEMAPHORE, int, semtimedop,
	 (int set, struct sembuf *steps, size_t count, const struct timespec *time), (set, steps, count, time))

/* Note [Two kinds of condition variable]
 * glibc has an older pthread_cond_t, with functions of the same names. Old programs ask for those by version, and an
 * object that was linked without libc gets them as the first version. We must stand in for neither, so ours are of a
 * version that is not the default, and not the first in libprof.map. */
#define VERSIONED_CONDITION(name, parameters, arguments)                                                               \
	__asm__(".symver versioned_" #name ", " #name "@GLIBC_2.3.2, remove");                                         \
	WAIT_HOOK_AS(versioned_##name, NEXT(name), int, name, parameters, arguments)                                   \
	{                                                                                                              \
		return TIMED(RAW_WAIT_CONDITION, arguments, );                                                         \
	}

VERSIONED_CONDITION(pthread_cond_wait, (pthread_cond_t * condition, pthread_mutex_t *mutex), (condition, mutex))
VERSIONED_CONDITION(pthread_cond_timedwait,
		    (pthread_cond_t * condition, pthread_mutex_t *mutex, const struct timespec *time),
		    (condition, mutex, time))
BLOCKING(RAW_WAIT_CONDITION, int, pthread_cond_clockwait,
	 (pthread_cond_t * condition, pthread_mutex_t *mutex, clockid_t clock, const struct timespec *time),
	 (condition, mutex, clock, time))
BLOCKING(RAW_WAIT_CONDITION, int, cnd_wait, (cnd_t * condition, mtx_t *mutex), (condition, mutex))
BLOCKING(RAW_WAIT_CONDITION, int, cnd_timedwait, (cnd_t * condition, mtx_t *mutex, const struct timespec *time),
	 (condition, mutex, time))
BLOCKING(RAW_WAIT_CONDITION, int, pthread_barrier_wait, (pthread_barrier_t * barrier), (barrier))

BLOCKING(RAW_WAIT_JOIN, int, pthread_join, (pthread_t thread, void **value), (thread, value))
BLOCKING(RAW_WAIT_JOIN, int, pthread_timedjoin_np, (pthread_t thread, void **value, const struct timespec *time),
	 (thread, value, time))
BLOCKING(RAW_WAIT_JOIN, int, pthread_clockjoin_np,
	 (pthread_t thread, void **value, clockid_t clock, const struct timespec *time), (thread, value, clock, time))
BLOCKING(RAW_WAIT_JOIN, int, thrd_join, (thrd_t thread, int *value), (thread, value))

static bool futex_may_wait(long operation)
{
	int command = (int)operation & FUTEX_CMD_MASK;

	return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI;
}

/* The locks of Rust, and C++'s futures and atomic waits, come this way. */
EXPORT long system_call(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");

WAIT_HOOK_AS(system_call, seccomp_watch_syscall, long, futex,
	     (long number, long a, long b, long c, long d, long e, long f), (number, a, b, c, d, e, f))
{
	if (number != SYS_futex || !futex_may_wait(b))
		return real(number, a, b, c, d, e, f);
	return TIMED(RAW_WAIT_FUTEX, (number, a, b, c, d, e, f), );
}
