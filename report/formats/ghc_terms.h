/* A profile in the terms of GHC's two reports, which have one column of ticks and one of allocation. The query's metric
 * takes the first if it is a time, and otherwise the second. */
#ifndef PROF_GHC_TERMS_H
#define PROF_GHC_TERMS_H

#include "model/tree.h"
#include "text/units.h"

struct ghc_terms {
	enum metric time, alloc;
	struct tree *tree; /* with those two, and entries; the caller destroys it */
	struct figure end_time;
};

struct ghc_terms ghc_terms(const struct profile *profile);
char *ghc_source(const struct centre *centre); /* for the caller to free */

/* Deals out whole ticks to a series of costs. What rounding leaves goes to the next, so that the sum is right. */
struct tick_dealer {
	uint64_t tick_ns, seen_ns;
};

uint64_t ghc_deal_ticks(struct tick_dealer *dealer, uint64_t ns);

static inline uint64_t ghc_ticks(uint64_t ns, uint64_t tick_ns)
{
	return (ns + tick_ns / 2) / tick_ns;
}

#endif
