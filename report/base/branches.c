#include "base/branches.h"

enum { EXTENSION = 256 }; /* indices mostly come in order, and one at a time would be slow */

uint32_t branches_get(const struct branches *branches, uint32_t index, uint32_t key)
{
	if (index >= branches->near.count)
		return NONE;

	const struct near_branches *near = &branches->near.items[index];

	for (size_t i = 0; i < NEAR_BRANCHES; i++)
		if (!near->successors[i] || near->keys[i] == key)
			return near->successors[i] - 1;
	return map_get(&branches->far, map_pair(index, key));
}

uint32_t branches_intern(struct branches *branches, uint32_t index, uint32_t key, uint32_t value)
{
	if (index >= branches->near.count)
		vec_extend(&branches->near, (size_t)index + EXTENSION);

	struct near_branches *near = &branches->near.items[index];

	for (size_t i = 0; i < NEAR_BRANCHES; i++) {
		if (!near->successors[i]) {
			near->keys[i] = key;
			near->successors[i] = value + 1;
		}
		if (near->keys[i] == key)
			return near->successors[i] - 1;
	}
	return map_intern(&branches->far, map_pair(index, key), value);
}

void branches_free(struct branches *branches)
{
	vec_free(&branches->near);
	map_free(&branches->far);
}
