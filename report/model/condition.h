/* The conditions of --fail-if: `[FUNCTION:]METRIC OP VALUE`, where OP is >, >=, < or <=.
 *
 *	bytes>+10%	the total has risen by over a tenth	peak>100MB	needs no base
 *	parse:time>+50ms	a function's inherited cost	allocs<-1k	has fallen by over 1,000
 *
 * A value with a sign or a % is a change. A change that is within the sampling noise never makes a condition hold. */
#ifndef PROF_CONDITION_H
#define PROF_CONDITION_H

#include "model/compare.h"

struct condition {
	const char *text;
	size_t function_start, function_length; /* in the text; the length is 0 for the total */
	enum metric metric;
	bool greater, or_equal;
	bool of_change; /* so it needs a base */
	bool relative;
	double limit; /* in the metric's unit, or as a share of the base */
};

struct verdict {
	bool holds;
	bool within_noise; /* it would hold, but for the noise */
	struct change change;
};

[[nodiscard]] bool condition_parse(const char *text, struct condition *condition, struct error *err); /* keeps `text` */

/* `before` may be null unless condition.of_change. Fails if neither profile has the function, or the metric. */
[[nodiscard]] bool condition_check(const struct condition *condition, const struct profile *before,
				   const struct profile *after, struct verdict *verdict, struct error *err);

#endif
