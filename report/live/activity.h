/* What each cost centre did between two readings of a run. */
#ifndef PROF_ACTIVITY_H
#define PROF_ACTIVITY_H

#include "model/profile.h"

/* All but the live bytes are per second. */
enum gauge { GAUGE_TIME, GAUGE_BYTES, GAUGE_ALLOCS, GAUGE_LIVE, GAUGE_GROWTH, GAUGES };

struct activity_row {
	uint32_t key; /* names the centre in every reading */
	const char *name, *module;
	double gauges[GAUGES];
};

struct activity_view {
	enum gauge order;
	bool inherited;
	VEC(struct activity_row) trail; /* a centre and then its callers; the rows are the callers of the last */
};

/* All zeros is empty. Its strings outlive the profiles. */
struct activity {
	struct interner keys, names;
	VEC(struct activity_row) rows;
	double totals[GAUGES];
};

/* Without `before`, the rates are averages over the whole run, and `seconds` is its length. */
void activity_measure(struct activity *activity, const struct activity_view *view, const struct profile *before,
		      const struct profile *now, double seconds);
void activity_free(struct activity *activity);

#endif
