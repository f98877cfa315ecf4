/* Now and then tells the budget what a thread has spent, and gives its sampler the gap that the budget allows.
 * Context: inside malloc. */
#ifndef PROF_REVIEW_H
#define PROF_REVIEW_H

#include "record/slot.h"

/* The process samples, so a block that the filter does not hold was counted in a tally. */
extern HIDDEN bool heap_is_sampled;

void review_start(bool glibc); /* whether that is the allocator */

void review_if_due(struct slot *slot);		/* after a sample */
void review_if_heap_changed(struct slot *slot); /* after the tally was emptied */

#endif
