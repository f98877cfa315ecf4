#include "os/lock.h"

#include "os/random.h"

#include <string.h>
#include <sys/param.h>

enum { SPINS = 400, NAP_NS = 50000, MOST_NAP_UNITS = 10000, PATIENCE_UNITS = 45000, FEWEST_NAPS = 30, CROWD_BITS = 7 };

static uint16_t napping[1 << CROWD_BITS]; /* by the lock's address, as a lock has no room for it */

THREAD_LOCAL bool lock_in_tick;
THREAD_LOCAL enum lock_attempt lock_attempt;

/* The more there are, the longer each sleeps, or a crowd of waiters would keep the holder off the CPU. Gives the units
 * that it slept. */
static uint32_t nap(const struct lock *lock, uint32_t least_units)
{
	uint16_t *crowd = &napping[(uintptr_t)lock * GOLDEN_RATIO >> (64 - CROWD_BITS)];
	uint32_t waiters = ADD(*crowd, 1), units = MIN(MAX(least_units, waiters), MOST_NAP_UNITS);

	sys(nanosleep, (&(struct timespec){ .tv_nsec = (long)units * NAP_NS }));
	ADD(*crowd, -1);
	return units;
}

/* The holder may have been stopped by the program (a collector suspends threads anywhere) or be in a handler that
 * calls exit(). So even outside a tick we give up after some seconds, and then at once until it lets go, and lose
 * records rather than hang. */
static bool wait_for(struct lock *lock)
{
	for (uint32_t round = 0, slept = 0; LOAD(lock->held) != LOCK_ABANDONED; round++) {
		if (!LOAD(lock->held) && lock_try(lock))
			return true;
		if (round < SPINS)
			arch_pause();
		else if (lock_in_tick)
			return false;
		else if (slept < PATIENCE_UNITS || round < SPINS + FEWEST_NAPS)
			slept += nap(lock, round - SPINS + 1);
		else
			break;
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

void lock_forget_waiters(void)
{
	memset(napping, 0, sizeof(napping));
}
