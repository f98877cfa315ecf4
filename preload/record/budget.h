/* Decides how densely allocations are sampled: as densely as a small share of the CPU time pays for.
 * Context: anywhere. */
#ifndef PROF_BUDGET_H
#define PROF_BUDGET_H

#include <stdint.h>

/* What one thread has done since its last review. */
struct spending {
	uint64_t samples, frames, rules, rows;
	uint64_t bytes;
	int64_t growth; /* of the whole live heap */
};

struct heap_state {
	int64_t live, followed_blocks;
	bool at_peak, lacks_samples;
};

void budget_earn(uint64_t cpu_ns);

/* Growth of the heap by this much calls for a review. */
int64_t budget_notable_growth(bool at_peak);

/* Gives the gap to sample with, or 0 to record everything. Once it has given a gap, it always does. */
uint32_t budget_review(const struct spending *spending, const struct heap_state *heap);

void budget_forget(void); /* after fork */

#endif
