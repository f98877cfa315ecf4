/* An ordered set of address ranges that do not overlap: a treap, so each operation takes logarithmic time.
 * A range's bounds may be changed in place, as long as it stays clear of its neighbours.
 * Context: anywhere, on one thread at a time. */
#ifndef PROF_RANGES_H
#define PROF_RANGES_H

#include <stdint.h>

struct range {
	uintptr_t start, end;
	struct range *lower, *higher;
};

/* The lowest range that ends above `address`, or null. */
struct range *ranges_from(struct range *root, uintptr_t address);

void ranges_insert(struct range **root, struct range *range);
void ranges_remove(struct range **root, const struct range *range);

#endif
