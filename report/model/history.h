/* The live heap over time, or the mapped memory if that is the query's metric. Needs query.with_history.
 *
 * The moments are profile.moments: a process's censuses and its end, or a common grid for several processes or very
 * many censuses. One process's true peak is a moment too, even if it fell between two censuses. */
#ifndef PROF_HISTORY_H
#define PROF_HISTORY_H

#include "model/bands.h"

struct series {
	struct bands *bands; /* by falling area under their curve, then OTHER */
	uint64_t *values;    /* values[band * profile->moments.count + moment] */
};

struct series *series_build(const struct profile *profile, enum by by, size_t limit); /* limit 0: all */
void series_destroy(struct series *series);

/* Each sample's bytes at one moment, for tree_options.costs. The caller frees them. */
uint64_t *history_costs(const struct profile *profile, size_t moment);

struct growth {
	uint64_t before, after; /* at the first moment and at the last */
	double steadiness;	/* 1 if it rose all the way through; near 0 for one step, or for ups and downs */
};

/* Bands that grew, by falling growth times steadiness. There is no OTHER. */
struct growths {
	struct bands *bands;
	struct growth *rows;	 /* one for each band */
	uint64_t from_ns, to_ns; /* of those two moments */
};

struct growths *growths_build(const struct profile *profile, enum by by, size_t limit);
void growths_destroy(struct growths *growths);

/* Whether the moment is the peak between two censuses, and so has no counters of its own but the heap. */
bool history_is_true_peak(const struct profile *profile, size_t moment);

#endif
