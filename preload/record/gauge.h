/* Keeps the heap's gauge and peak up to date with what each thread has counted.
 * Context: inside malloc. */
#ifndef PROF_GAUGE_H
#define PROF_GAUGE_H

#include "record/slot.h"

void gauge_start(void); /* in a forked child too */

void gauge_report(struct slot *slot);
void gauge_report_peak(struct slot *slot); /* just before a free */

static ALWAYS_INLINE void gauge_report_if_far_off(struct slot *slot)
{
	int64_t growth = level_growth(&slot->heap.unreported);

	if (UNLIKELY(growth > slot->heap.leeway.bytes || growth < -slot->heap.leeway.bytes))
		gauge_report(slot);
}

/* The heap is at its highest just before a free. */
static ALWAYS_INLINE void gauge_report_if_at_peak(struct slot *slot)
{
	if (UNLIKELY(level_growth(&slot->heap.unreported) > slot->heap.headroom))
		gauge_report_peak(slot);
}

void gauge_empty_tally(struct slot *slot);
void gauge_tally_ran_out(struct slot *slot);

/* Brings the file up to date with this thread. */
void gauge_settle(struct slot *slot);

/* From now on this thread records every allocation, since nothing may come after to publish its tally. */
void gauge_stop_sampling(struct slot *slot);

#endif
