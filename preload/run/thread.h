/* A thread's life under the profiler: its slot, its ticks, and the stack that they are handled on.
 * Context: inside the profiler (run/guest.h). */
#ifndef PROF_THREAD_H
#define PROF_THREAD_H

#include "record/slot.h"

void threads_start(void);

/* Stops all ticks, and waits until no other thread is in one or is recording: a seccomp filter may be for them too. */
void threads_stop(void);

struct slot *thread_begin(uint32_t base); /* sets self.slot; null if there is no room */
struct slot *thread_adopt(void);	  /* the main thread, or one whose start we did not see */
void thread_resume(struct slot *slot);	  /* in a forked child, once it has a file */
void thread_start_ticks(struct slot *slot);

/* See Note [The tick's signal]. Context: anywhere. */
void threads_claim_signal(void);
extern HIDDEN bool threads_libc_has_claimed;

extern HIDDEN bool threads_want_perf; /* ticks are to come faster than the kernel's */

/* The root of the main thread's stacks from now on. */
void thread_set_phase(struct slot *slot, uint64_t frame);

/* Ticks use the work stack as their signal stack, unless the program has one of its own. */
void thread_offer_signal_stack(const struct slot *slot);

#endif
