/* The periodic look at the heap: types and ages of new blocks, the process's counters, and what `--control` asks for.
 * Rows keep their own history (Note [History and peak]), so a census costs only as much as there are new blocks.
 * Context: anywhere, but never twice at once on one thread. */
#ifndef PROF_CENSUS_H
#define PROF_CENSUS_H

#include "record/slot.h"

extern HIDDEN uint64_t census_next_poll_ns;

void census_start(uint64_t interval_ns); /* 0: grows with the run. In a forked child too. */

/* `now_ns` is CLOCK_MONOTONIC_COARSE. */
void census_poll_now(struct slot *slot, uint64_t now_ns);

static inline void census_poll(struct slot *slot, uint64_t now_ns)
{
	if (UNLIKELY(now_ns >= census_next_poll_ns))
		census_poll_now(slot, now_ns);
}

void census_take(struct slot *slot);
void census_finish(struct slot *slot); /* the last look, when the process ends */
void census_sweep(struct slot *slot);  /* types and ages alone */
void census_mark(const char *label);
void census_read_usage(struct raw_usage *usage);

#endif
