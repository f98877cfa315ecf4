/* Breakdowns: the samples grouped as --by says, for one moment. history.h gives the same bands over time. */
#ifndef PROF_BANDS_H
#define PROF_BANDS_H

#include "model/profile.h"

struct band {
	/* `leaf/caller/...` (at most BAND_FRAMES of them), `parse (parse.c:20)`, a module, a class, `untyped 17-32 B
	 * from parse`, `17-32 B`, `malloc`, a thread, `young`, a variable; or `OTHER`. Only stacks can share one. */
	const char *label;
	uint32_t id;	/* tells it from the other bands of its breakdown */
	uint32_t stack; /* the stack, or one that ends at the site; NONE in other breakdowns and for OTHER */
	bool other;	/* all that did not get a band of its own */
	uint64_t cost[METRIC_COUNT];
	uint64_t error[METRIC_CHOICES]; /* half the 95% interval */
};

enum { BAND_FRAMES = 12 };

struct bands {
	VEC(struct band) rows;
	struct interner labels;
};

/* The `limit` bands (0: all) with most of `metric`, largest first, and then OTHER if anything is left. BY_AGE divides
 * METRIC_BYTES into temporary, young, old and never freed, and a live heap into young and old. BY_KIND divides waits
 * and messages by call. BY_RETAINER has METRIC_LIVE, METRIC_LOST and their blocks alone. */
struct bands *bands_build(const struct profile *profile, enum by by, enum metric metric, size_t limit);

/* Sites worth fixing, worst first; there may be none. `metric` is METRIC_TEMPORARY_ALLOCS or METRIC_SMALL_REALLOCS. */
struct bands *bands_worth_fixing(const struct profile *profile, enum metric metric, size_t limit);

void bands_destroy(struct bands *bands);

#endif
