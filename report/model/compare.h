/* What changed between two profiles that were loaded with one query. Centres are matched by name, so the program may
 * have been rebuilt or renamed. */
#ifndef PROF_COMPARE_H
#define PROF_COMPARE_H

#include "model/tree.h"

struct change {
	uint64_t before, after;
	uint64_t noise; /* a difference up to this may come from sampling alone */
};

static inline uint64_t change_size(struct change change)
{
	return change.after > change.before ? change.after - change.before : change.before - change.after;
}

static inline bool change_is_real(struct change change)
{
	return change_size(change) > change.noise;
}

struct centre_change {
	const struct centre *centre; /* the new profile's, if it has one; or only a name, for a pool of matching.h */
	const char *module;
	struct change own[METRIC_CHOICES], inherited[METRIC_CHOICES];
};

struct comparison {
	const struct profile *before, *after;
	struct change total[METRIC_CHOICES];
	VEC(struct centre_change) rows; /* real changes of own cost in the query's metric first, each part by size */
	uint32_t *before_rows, *after_rows; /* each centre's row; NONE for one that has no cost */
	uint32_t *sites[2]; /* by side and sample: sample.site, once the wrappers of both profiles are folded */
	struct arena arena;
};

struct comparison *comparison_build(const struct profile *before, const struct profile *after);
void comparison_destroy(struct comparison *comparison);

/* The true stacks of both profiles in one tree. A node's `centre` is an index into comparison.rows, and it has no
 * frame. `after` and `before` have the same nodes, in order of the costs after. */
struct tree_pair {
	struct tree *before, *after;

	/* By node, for `own` and `at_site`; null for a metric that is exact or was not wanted. The root of a sum of
	 * these is the noise in that sum of costs. The two trees own them. */
	double *noise_squared[METRIC_CHOICES], *site_noise_squared[METRIC_CHOICES];
};

struct tree_pair comparison_trees(const struct comparison *comparison, uint32_t metrics); /* destroy both */

/* The change between two sums of samples, given their variances: for the whole of a metric, run_variance. */
struct change change_between(const struct profile *before, const struct profile *after, enum metric metric,
			     const uint64_t costs[2], const double variances[2]);

#endif
