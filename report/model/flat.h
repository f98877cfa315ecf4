/* Flat tables: own and inherited costs by function, module or source line. An inherited cost counts each sample once,
 * however often the function is on its stack. Allocator wrappers' own allocation goes to their callers. */
#ifndef PROF_FLAT_H
#define PROF_FLAT_H

#include "model/profile.h"

static constexpr uint32_t FLAT_EVERY_METRIC = METRIC_BIT(METRIC_FLAT_COUNT) - 1;

enum flat_key { FLAT_CENTRES, FLAT_MODULES, FLAT_LINES };

struct flat_row {
	uint32_t centre, module; /* centre is NONE in FLAT_MODULES */
	const char *file;	 /* the centre's, or the line's in FLAT_LINES; may be null */
	uint32_t line;
	uint64_t own[METRIC_FLAT_COUNT], inherited[METRIC_FLAT_COUNT];
	uint64_t own_error[METRIC_CHOICES], inherited_error[METRIC_CHOICES];	/* half the 95% interval; 0 if exact */
	float own_variance[METRIC_CHOICES], inherited_variance[METRIC_CHOICES]; /* the model's own */
};

/* Rows that have some cost, by falling own and then inherited cost in the query's metric. With query.all, the built-in
 * centres are there in any case. */
struct flat {
	VEC(struct flat_row) rows;
};

/* `metrics` are the METRIC_BITs of the columns wanted, besides those that order the rows. The others are zero. */
struct flat *flat_build(const struct profile *profile, enum flat_key key, uint32_t metrics);
void flat_destroy(struct flat *flat);

#endif
