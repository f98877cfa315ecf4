#include "record/sampler.h"

#include "os/random.h"

#include <sys/param.h>

/* Gives the distance from the last point to the new one. */
static int32_t open_interval(struct sampler *sampler, struct stratum *stratum)
{
	uint32_t offset = (uint32_t)random_below(&sampler->random, sampler->gap), distance = stratum->rest + offset;

	stratum->reach = 2 * MAX(stratum->gap, sampler->gap);
	stratum->gap = sampler->gap;
	stratum->rest = sampler->gap - offset;
	return (int32_t)distance;
}

/* A stratum takes up a new gap only at its next point. It could wait long for that if its interval is far wider, and
 * for ever if it is so narrow that all its blocks are certain. */
void sampler_set_gap(struct sampler *sampler, int32_t *until_sample, uint32_t gap)
{
	bool restart = !sampler->gap || gap < sampler->widest / 4 || gap / 4 > sampler->narrowest;

	sampler->gap = gap;
	sampler->widest = restart ? gap : MAX(sampler->widest, gap);
	sampler->narrowest = restart ? gap : MIN(sampler->narrowest, gap);
	for (int i = 0; restart && i < TALLY_STRATA; i++) {
		sampler->strata[i] =
			(struct stratum){ .carry = (float)random_below(&sampler->random, 1 << 24) / 0x1p24F };
		until_sample[i] = gap ? open_interval(sampler, &sampler->strata[i]) : 0;
	}
}

uint32_t sampler_weigh(struct sampler *sampler, int32_t *until_sample, uint32_t stratum, size_t footprint)
{
	struct stratum *line = &sampler->strata[stratum];
	uint32_t covered = 0;

	for (until_sample[stratum] -= (int32_t)footprint; until_sample[stratum] < 0;) {
		covered += line->gap;
		until_sample[stratum] += open_interval(sampler, line);
	}
	if (!covered)
		return 0;

	double blocks = line->carry + (double)covered / (double)footprint;
	uint32_t weight = (uint32_t)blocks;

	line->carry = (float)(blocks - weight);
	return weight;
}
