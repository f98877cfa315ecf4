/* A hash map from 64-bit keys to 32-bit values, most often indices into an array. All zeros is an empty map. */
#ifndef PROF_MAP_H
#define PROF_MAP_H

#include <stddef.h>
#include <stdint.h>

static constexpr uint32_t NONE = UINT32_MAX; /* no index; the one value that a map cannot hold */

struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
	return (uint64_t)high << 32 | low;
}

uint32_t map_get(const struct map *map, uint64_t key); /* NONE if it is absent */
void map_set(struct map *map, uint64_t key, uint32_t value);

/* Returns the key's value. An absent key first gets `value`: pass an array's length to learn whether to append. */
uint32_t map_intern(struct map *map, uint64_t key, uint32_t value);

/* Makes room for `total` keys at once, which is faster than growing by steps. */
void map_reserve(struct map *map, size_t total);
void map_free(struct map *map); /* leaves it empty */

#endif
