/* Address ranges with a number each: add them all, sort once, then search. They may overlap. All zeros is empty. */
#ifndef PROF_RANGES_H
#define PROF_RANGES_H

#include "base/vec.h"

#include <stdint.h>

struct range {
	uint64_t start, end;
	uint64_t reach; /* the greatest end of this range and all before it */
	uint64_t value;
};

struct ranges {
	struct range *items;
	size_t count, capacity;
};

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value); /* ignores an empty one */
void ranges_sort(struct ranges *ranges); /* by start, and then in the order of adding */

/* The last range that holds the address, or null; and then the one before `found` that does. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
const struct range *ranges_find_next(const struct ranges *ranges, uint64_t address, const struct range *found);

#endif
