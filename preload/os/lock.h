/* A lock for short sections. Zero is unlocked, so a forked child resets one by clearing it.
 * Context: anywhere. A tick never waits: there, taking a lock can fail. */
#ifndef PROF_LOCK_H
#define PROF_LOCK_H

#include "os/sys.h"

enum { LOCK_HELD = 1, LOCK_ABANDONED };

struct lock {
	uint8_t held;
};

extern THREAD_LOCAL bool lock_in_tick;

/* Work that can be put off to the next tick is tentative. Once it has been refused a lock, its failures are no losses.
 */
enum lock_attempt { LOCK_FINAL, LOCK_TENTATIVE, LOCK_REFUSED };

extern THREAD_LOCAL enum lock_attempt lock_attempt;

bool lock_wait(struct lock *lock);
void lock_forget_waiters(void); /* after fork */

static inline bool lock_try(struct lock *lock)
{
	return __sync_bool_compare_and_swap(&lock->held, 0, LOCK_HELD);
}

[[nodiscard]] static inline bool lock_take(struct lock *lock)
{
	return LIKELY(lock_try(lock)) || lock_wait(lock);
}

static inline void lock_release(struct lock *lock)
{
	PUBLISH(lock->held, 0);
}

#endif
