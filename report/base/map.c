#include "base/map.h"

#include <stdlib.h>

#include "base/alloc.h"

struct [[gnu::packed, gnu::aligned(4)]] map_slot {
	uint64_t key;
	uint32_t successor; /* the value plus one, so that zeroed memory is free slots */
};

static struct map_slot *find_slot(const struct map *map, uint64_t key)
{
	uint64_t hash = (key ^ key >> 29) * 0x9e3779b97f4a7c15;

	hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
	/* The top bits choose the slot, so that growing copies in order. */
	size_t at = hash >> (64 - __builtin_ctzl(map->capacity));

	while (map->slots[at].successor && map->slots[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->slots[at];
}

static size_t room(size_t capacity)
{
	return capacity / 4 * 3;
}

void map_reserve(struct map *map, size_t total)
{
	struct map old = *map;

	if (total <= room(map->capacity))
		return;
	for (map->capacity = 16; room(map->capacity) < total;)
		map->capacity *= 2;
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].successor)
			*find_slot(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

uint32_t map_get(const struct map *map, uint64_t key)
{
	return map->count ? find_slot(map, key)->successor - 1 : NONE;
}

static struct map_slot *claim_slot(struct map *map, uint64_t key, uint32_t value)
{
	map_reserve(map, map->count + 1);

	struct map_slot *slot = find_slot(map, key);

	if (!slot->successor) {
		*slot = (struct map_slot){ key, value + 1 };
		map->count++;
	}
	return slot;
}

uint32_t map_intern(struct map *map, uint64_t key, uint32_t value)
{
	return claim_slot(map, key, value)->successor - 1;
}

void map_set(struct map *map, uint64_t key, uint32_t value)
{
	claim_slot(map, key, value)->successor = value + 1;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){};
}
