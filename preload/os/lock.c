#include "os/lock.h"

enum { SPINS = 400, NAP_NS = 50000, MOST_NAPS = 300 };

THREAD_LOCAL bool lock_in_tick;
THREAD_LOCAL enum lock_attempt lock_attempt;

/* The holder may have been stopped by the program (a collector suspends threads anywhere) or be in a handler that
 * calls exit(). So even outside a tick we give up after some seconds, and then at once until it lets go, and lose
 * records rather than hang. */
static bool wait_for(struct lock *lock)
{
	for (int round = 0; round < SPINS + MOST_NAPS && LOAD(lock->held) != LOCK_ABANDONED; round++) {
		if (!LOAD(lock->held) && lock_try(lock))
			return true;
		if (round < SPINS)
			arch_pause();
		else if (lock_in_tick)
			return false;
		else /* ever longer, or a crowd of waiters would keep the holder off the CPU */
			sys(nanosleep, (&(struct timespec){ .tv_nsec = (round - SPINS + 1L) * NAP_NS }));
	}
	__sync_bool_compare_and_swap(&lock->held, LOCK_HELD, LOCK_ABANDONED);
	return false;
}

NOINLINE bool lock_wait(struct lock *lock)
{
	bool taken = wait_for(lock);

	if (!taken && lock_attempt == LOCK_TENTATIVE && LOAD(lock->held) != LOCK_ABANDONED)
		lock_attempt = LOCK_REFUSED;
	return taken;
}
