/* The size of the live heap, summed from what threads report in batches.
 * Context: anywhere, but never twice at once on one thread.
 *
 * Note [The live total]
 * The largest value of a noisy estimate is far too high, so samples must not decide the peak. Blocks that are recorded
 * exactly count with their sizes. For all others we keep their exact number and the exact sum of their footprints, and
 * estimate only the mean slack of a block: its footprint less its size. Samples give that once there are many of like
 * weight. A few heavy ones can drown the rest, so short of that we lean on the samples without their weights, and short
 * of those on the slack of what was allocated while the heap grew, which is known exactly.
 *
 * The sums go wrong if we miss one side of a block's life (it is freed behind our back), so they are set
 * right by the samples when those contradict them beyond doubt. */
#ifndef PROF_LEVEL_H
#define PROF_LEVEL_H

#include <stddef.h>
#include <stdint.h>

/* The whole heap, or a change to it. */
struct level {
	int64_t exact, exact_footprint;
	int64_t other_footprint, other_blocks;
	int64_t sampled, sampled_footprint, sampled_blocks; /* estimates of the others, by weight */
	int64_t followed_blocks, samples;
	int64_t other_frees;
	int64_t sure_blocks;			    /* others with no free among or after them: their slack is known */
	double unweighted_blocks, unweighted_slack; /* as if each sample stood for one byte */
	double variance;			    /* of sampled_footprint */
	double sure_slack;			    /* the mean of sure_blocks */
	double likely_slack;	 /* of one of the others, going by what was allocated while their number grew */
	double likely_footprint; /* of the blocks that likely_slack comes from */
};

/* Of a change, roughly and at no cost. */
static inline int64_t level_growth(const struct level *change)
{
	return change->exact + change->other_footprint;
}

/* glibc's slack is a few words. Other allocators round up to size classes, and an aligned block many times over. */
void level_start(bool glibc);

/* Adds a change in the blocks not recorded exactly. `footprint` is net, and `slack` is the mean of those made. */
void level_add_others(struct level *level, int64_t made, int64_t freed, int64_t footprint, double slack);

/* `sign` is 1 for a sample that appears and -1 for one that goes. */
void level_add_sample(struct level *level, int64_t sign, size_t size, size_t footprint, uint32_t weight);

void level_add(struct level *sum, const struct level *change);

/* Adds `change` to the whole and clears it, and gives the whole. False if another thread was in the way.
 * `most_hidden` bounds the bytes that other threads have not reported. */
bool level_report(struct level *change, int64_t most_hidden, struct level *whole);

/* The whole, with a change that has not been reported. */
struct level level_with(const struct level *change);

/* Slack is a notable part of the heap, and too few samples tell how large it is. */
bool level_lacks_samples(const struct level *level);

int64_t level_bytes(const struct level *level);
int64_t level_footprint(const struct level *level);

int64_t level_forget(void); /* after fork; gives the parent's footprint */

#endif
