/* Numbers for people. Each result lasts to the end of the expression that asked for it: use `.text` in place. */
#ifndef PROF_UNITS_H
#define PROF_UNITS_H

#include "model/query.h"

struct figure {
	char text[40];
};

struct figure units_count(double count);		/* 1,234,567 */
struct figure units_bytes(double bytes);		/* 512 B, 1.23 MB, in powers of 1000 */
struct figure units_time(double ns);			/* 120 us, 4.00 ms, 1.25 s */
struct figure units_percent(double part, double whole); /* 12.5, without the sign; 0.0 of nothing */
struct figure units_date(uint64_t unix_ns);		/* Sat Jan  2 16:41 2027, in local time */

/* As one of the first three, by the metric's unit. */
struct figure units_cost(enum metric metric, double cost);

/* With a `~` before it if it is an estimate. Nothing is never marked. */
struct figure units_rough(bool is_estimate, double value, struct figure (*unit)(double));
struct figure units_rough_cost(bool is_estimate, enum metric metric, double cost);

/* "" for one, and otherwise "s". */
const char *units_plural(double count);

#endif
