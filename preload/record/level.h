/* The size of the live heap, summed from what threads report in batches.
 * Context: anywhere, but never twice at once on one thread.
 *
 * Note [The live total]
 * The largest value of a noisy estimate is far too high, so samples must not decide the peak. Blocks that are recorded
 * exactly count with their sizes. For all others we keep their exact number and the exact sum of their footprints, and
 * estimate only the mean slack of a block: its footprint less its size. Samples give that once there are many. Until
 * then we go by the slack of what was allocated while the heap grew, which is known exactly.
 *
 * The sums go wrong if we miss one side of a block's life (a forked child frees its parent's blocks), so they are set
 * right by the samples when those contradict them beyond doubt. */
#ifndef PROF_LEVEL_H
#define PROF_LEVEL_H

#include "shared/layout.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The whole heap, or a change to it. */
struct level {
	int64_t exact, exact_footprint;
	int64_t other_footprint, other_blocks;
	int64_t sampled, sampled_footprint, sampled_blocks; /* estimates of the others, by weight */
	int64_t followed_blocks;
	double variance;     /* of sampled_footprint */
	double likely_slack; /* of one of the others, going by what was allocated while their number grew */
};

/* An allocator with size classes may round an aligned block up many times over. No mean slack would fit such blocks,
 * so they are recorded exactly. */
static inline bool level_is_outlier(enum raw_entry entry, size_t size, size_t footprint)
{
	return entry == RAW_ALIGNED && footprint > 2 * size + 256;
}

/* `fixed_slack` is what the allocator may add to a block however small. */
void level_start(uint32_t fixed_slack);

/* Adds a net change in the blocks that are not recorded exactly. `slack` is the mean of those that were allocated. */
void level_add_others(struct level *level, int64_t blocks, int64_t footprint, double slack);

/* Adds `change` to the whole and clears it, and gives the whole. False if another thread was in the way. */
bool level_report(struct level *change, struct level *whole);

/* The whole, with a change that has not been reported. */
struct level level_with(const struct level *change);

int64_t level_bytes(const struct level *level);
int64_t level_footprint(const struct level *level);

void level_end(void);	 /* the next report is the last */
void level_forget(void); /* after fork */

#endif
