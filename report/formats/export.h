/* What the writers for other tools have in common. */
#ifndef PROF_EXPORT_H
#define PROF_EXPORT_H

#include "model/profile.h"

enum { EXPORT_METRICS = 3 };

/* For formats with room for several metrics: the query's first, then time and bytes if they have any cost. */
struct export_metrics {
	enum metric items[EXPORT_METRICS];
	size_t count;
	uint32_t bits;
};

struct export_metrics export_metrics(const struct profile *profile);

/* The frame's line, for formats that know one file for each function; the function's own line if that is another. */
uint32_t export_line(const struct profile *profile, const struct frame *frame);

#endif
