/* Charges CPU time to stacks, and keeps the timeline.
 * Context: a signal handler. */
#ifndef PROF_TICKS_H
#define PROF_TICKS_H

#include "record/slot.h"

void ticks_start(void); /* once there is a file; in a forked child too */

/* `interrupted` is null for a tick that fell inside the profiler, which may then touch almost nothing.
 * `callee` is the function whose work a hook was doing, or 0. */
void ticks_record(struct slot *slot, const ucontext_t *interrupted, uintptr_t callee, uint64_t weight_ns);

#endif
