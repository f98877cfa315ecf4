/* Chooses the allocations to record, and their weights.
 * Context: inside malloc.
 *
 * Note [Sampling]
 * Lay the footprints of a thread's allocations end to end, cut that line into intervals of `gap` bytes, and put one
 * point at random in each. A block with k points stands for k * gap bytes of footprint. Each byte is hit with
 * probability 1 / gap, so that is unbiased, even as the gap changes from one interval to the next. A burst is off by a
 * point at each end at most, where independent gaps would be off by the square root of its points.
 *
 * There is one such line for each stratum, which a block's call site and stack depth choose. So functions that take
 * turns mostly have lines to themselves, and enjoy the same bound. At worst the error is that of independent samples.
 *
 * A weight is a whole number of blocks, and its fraction is carried to the stratum's next sample. A block that is
 * certain to be hit is recorded exactly, and left off the line. */
#ifndef PROF_SAMPLER_H
#define PROF_SAMPLER_H

#include "record/tally.h"

enum { SAMPLER_LONGEST_GAP = 512 << 10 };

struct sampler {
	uint64_t random;
	uint32_t gap;		    /* 0 while every allocation is recorded */
	uint32_t widest, narrowest; /* of the intervals that strata have open */
	struct stratum {
		uint32_t gap;	/* of the interval that has the next point */
		uint32_t rest;	/* from that point to the interval's end */
		uint32_t reach; /* the next point is nearer than this, wherever the points fell */
		float carry;
	} strata[TALLY_STRATA];
};

/* `until_sample` is the distance to each stratum's next point, which the fast path counts down. */
void sampler_set_gap(struct sampler *sampler, int32_t *until_sample, uint32_t gap);

static inline bool sampler_is_certain(const struct sampler *sampler, uint32_t stratum, size_t footprint)
{
	return !sampler->gap || footprint >= sampler->strata[stratum].reach;
}

/* For a block that is not certain: how many blocks it stands for, often 0. */
uint32_t sampler_weigh(struct sampler *sampler, int32_t *until_sample, uint32_t stratum, size_t footprint);

#endif
