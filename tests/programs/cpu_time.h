/* Work that is measured in CPU time, so that a slow machine does fewer rounds. Safe in a signal handler.
 *
 * Reading a CPU clock lets the scheduler end the thread's turn there and then. On a busy machine, a thread that keeps
 * reading one is never running when the kernel's tick comes, and so gets none of ours. Hence we read it seldom. */
#ifndef CPU_TIME_H
#define CPU_TIME_H

#include <time.h>

#define LONGEST_STRETCH 0.02

struct stint {
	clockid_t clock;
	double end, next_look;
};

static inline double clock_seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double thread_seconds(void)
{
	return clock_seconds(CLOCK_THREAD_CPUTIME_ID);
}

static inline struct stint stint_of(clockid_t clock, double cpu_seconds)
{
	struct stint stint = { clock, clock_seconds(clock) + cpu_seconds, 0 };

	return stint;
}

/* True at least once. */
static inline int stint_lasts(struct stint *stint)
{
	double now = clock_seconds(CLOCK_MONOTONIC);

	if (now < stint->next_look)
		return 1;

	double left = stint->end - clock_seconds(stint->clock);
	int first = stint->next_look == 0;

	stint->next_look = now + (left < LONGEST_STRETCH ? left : LONGEST_STRETCH);
	return left > 0 || first;
}

/* Repeats what follows for this much of the calling thread's CPU time. */
#define FOR_CPU_SECONDS(length)                                                                                        \
	for (struct stint stint = stint_of(CLOCK_THREAD_CPUTIME_ID, length); stint_lasts(&stint);)

#endif
