/* A source of ticks for the calling thread, driven by its CPU time.
 * Context: anywhere. */
#ifndef PROF_TIMER_H
#define PROF_TIMER_H

#include "os/sys.h"

/* Note [The tick's signal]
 * glibc keeps signal 33 for setuid() in threaded programs. It lets no program handle it, block it or wait for it, so
 * ticks on it meet no program's signal code, and we need not wrap any. glibc installs its own handler when the first
 * thread is created; we then take the signal back, and pass on what is not a tick. */
enum { TIMER_SIGNAL = 33 };

struct timer {
	bool running;
	int id;
	void *perf_page; /* keeps a perf event alive without a descriptor; null for a POSIX timer */
};

/* Installs the handler, or takes the signal back. */
void timer_claim_signal(void (*handler)(int, siginfo_t *, void *));
void timer_pass_on(int number, siginfo_t *info, void *context);

uint64_t timer_kernel_tick_ns(void);

/* `phase` is any random number. */
bool timer_start(struct timer *timer, uint64_t period_ns, uint64_t phase);
void timer_stop(struct timer *timer);

/* How many periods this signal stands for; 0 if it is no tick. */
static inline uint64_t timer_expiries(const siginfo_t *info)
{
	if (info->si_code == SI_TIMER)
		return 1 + (uint64_t)info->si_overrun;
	return info->si_code == POLL_IN;
}

#endif
