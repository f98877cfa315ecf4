/* A map from an index and a key to a value, for finding a tree node's children. Most nodes have one or two, and those
 * are kept in an array by index, where neighbours share cache lines. All zeros is an empty one. */
#ifndef PROF_BRANCHES_H
#define PROF_BRANCHES_H

#include "base/map.h"
#include "base/vec.h"

enum { NEAR_BRANCHES = 2 };

struct branches {
	VEC(struct near_branches {
		uint32_t keys[NEAR_BRANCHES];
		uint32_t successors[NEAR_BRANCHES]; /* the value plus one; 0 if free */
	})
	near;
	struct map far;
};

/* As map_get() and map_intern(). */
uint32_t branches_get(const struct branches *branches, uint32_t index, uint32_t key);
uint32_t branches_intern(struct branches *branches, uint32_t index, uint32_t key, uint32_t value);
void branches_free(struct branches *branches);

#endif
