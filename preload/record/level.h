/* The size of the live heap, summed from what threads report in batches.
 * Context: anywhere, but never twice at once on one thread.
 *
 * Note [The live total]
 * The largest value of a noisy estimate is far too high, so samples must not decide the peak. Blocks that are recorded
 * exactly count with their sizes. For all others we keep the exact sum of their footprints, and samples give only the
 * ratio of size to footprint. That sum goes wrong if we miss one side of a block's life (a forked child frees its
 * parent's blocks), so it is set right by the samples when they contradict it beyond doubt. */
#ifndef PROF_LEVEL_H
#define PROF_LEVEL_H

#include <stdbool.h>
#include <stdint.h>

/* The whole heap, or a change to it. */
struct level {
	int64_t exact, exact_footprint;
	int64_t other_footprint;
	int64_t sampled, sampled_footprint; /* estimates of the others, by weight */
	int64_t followed_blocks;
	double variance; /* of sampled_footprint */
};

/* Adds `change` to the whole and clears it, and gives the whole. False if another thread was in the way. */
bool level_report(struct level *change, struct level *whole);

/* The whole, with a change that has not been reported. */
struct level level_with(const struct level *change);

int64_t level_bytes(const struct level *level);
int64_t level_footprint(const struct level *level);

void level_forget(void); /* after fork */

#endif
