#include "record/blocks.h"

#include "os/lock.h"
#include "os/pool.h"

#include <sys/param.h>

enum {
	REGION_BITS = 16,
	GRAIN_BITS = 3,
	LEAF_BITS = 14, /* a leaf of the directory covers 1 GiB */
	LEAVES = 1 << (ARCH_ADDRESS_BITS - REGION_BITS - LEAF_BITS),
	FIRST_CAPACITY = 4,
	SPACING_BITS = 5,
	DIRECT = 1 << (REGION_BITS - SPACING_BITS),
	SWEEP_BATCH = 128,
	LARGE = UINT16_MAX,
};

struct entry {
	uint32_t row; /* 0 in an empty entry */
	uint16_t place : REGION_BITS - GRAIN_BITS;
	uint16_t sampled : 1;
	uint16_t stage : 2;
	uint16_t size; /* LARGE: see the region */
	uint32_t weight : BLOCK_WEIGHT_BITS;
	uint32_t birth : BLOCK_BIRTH_BITS;
};

struct region {
	struct lock lock;
	bool listed : 1, has_new : 1, direct : 1;
	uint16_t count, capacity;
	uint16_t youngest;
	struct entry *entries;
	uint64_t large_size; /* only one block of LARGE bytes can start in a region */
	uint64_t next;	     /* in the list of those to sweep, by number; 0 ends it */
};

static struct region **directory;
static uint64_t first_listed;
static bool blocks_are_spaced;

void blocks_start(bool spaced)
{
	blocks_are_spaced = spaced;
}

static NOINLINE void *install(void *link, size_t size)
{
	void *memory = sys_map_unforked(size), *rival = NULL;

	if (!memory ||
	    __atomic_compare_exchange_n((void **)link, &rival, memory, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return memory;
	sys_unmap_unforked(memory, size);
	return rival;
}

static ALWAYS_INLINE struct region *find_region(uint64_t number, bool create)
{
	struct region **leaves = LOAD(directory), *leaf;

	if (UNLIKELY(number >> LEAF_BITS >= LEAVES))
		return NULL;
	if (UNLIKELY(!leaves) && !(create && (leaves = install(&directory, LEAVES * sizeof(void *)))))
		return NULL;
	leaf = LOAD(leaves[number >> LEAF_BITS]);
	if (UNLIKELY(!leaf) && !(create && (leaf = install(&leaves[number >> LEAF_BITS], sizeof(*leaf) << LEAF_BITS))))
		return NULL;
	return &leaf[number & ((1 << LEAF_BITS) - 1)];
}

static uint32_t place_of(uintptr_t address)
{
	return (uint16_t)address >> GRAIN_BITS;
}

/* Fibonacci hashing, which spreads evenly spaced addresses almost without collisions. */
static uint32_t home(const struct region *region, uint32_t place)
{
	if (region->direct)
		return place >> (SPACING_BITS - GRAIN_BITS);
	return (uint32_t)((uint64_t)(place * 0x4f1bbcddU) * region->capacity >> 32);
}

static uint32_t after(const struct region *region, uint32_t index)
{
	return index + 1 == region->capacity ? 0 : index + 1;
}

/* The entry for this place, or the one where it would go. */
static ALWAYS_INLINE uint32_t search(const struct region *region, uint32_t place)
{
	uint32_t index = home(region, place);

	while (!region->direct && region->entries[index].row && region->entries[index].place != place)
		index = after(region, index);
	return index;
}

static bool is_full(uint32_t count, uint32_t capacity)
{
	return 4 * count >= 3 * capacity;
}

static uint16_t next_capacity(uint32_t capacity)
{
	return (uint16_t)(capacity & (capacity - 1) ? capacity / 3 * 4 : capacity / 2 * 3);
}

/* A heap that is being filled gives each region about as many blocks as the one before, so start at that. */
static NOINLINE bool grow(struct region *region, uint64_t number)
{
	const struct region old = *region, *before = old.capacity ? NULL : find_region(number - 1, false);
	uint32_t expected = before ? __atomic_load_n(&before->count, __ATOMIC_RELAXED) : 0;
	uint16_t capacity = old.capacity ? next_capacity(old.capacity) : FIRST_CAPACITY;

	while (expected && is_full(expected - 1, capacity))
		capacity = next_capacity(capacity);

	bool direct = blocks_are_spaced && MAX(old.count, expected) >= DIRECT / 2;

	capacity = direct ? DIRECT : capacity;

	struct entry *entries = pool_take(capacity * sizeof(*entries));

	if (!entries)
		return false;
	region->entries = entries;
	region->capacity = capacity;
	region->direct = direct;
	for (uint32_t i = 0; i < old.capacity; i++)
		if (old.entries[i].row)
			entries[search(region, old.entries[i].place)] = old.entries[i];
	pool_give(old.entries, old.capacity * sizeof(*entries));
	return true;
}

static ALWAYS_INLINE struct block unpack(const struct region *region, uint64_t number, struct entry entry)
{
	return (struct block){ .address = number << REGION_BITS | (uintptr_t)entry.place << GRAIN_BITS,
			       .size = entry.size == LARGE ? region->large_size : entry.size,
			       .row = entry.row,
			       .weight = entry.weight,
			       .birth = entry.birth,
			       .stage = entry.stage,
			       .sampled = entry.sampled };
}

static NOINLINE void list(struct region *region, uint64_t number)
{
	region->next = LOAD(first_listed);
	while (!__atomic_compare_exchange_n(&first_listed, &region->next, number, true, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE))
		continue;
}

void blocks_prefetch(uintptr_t address)
{
	const struct region *region = find_region(address >> REGION_BITS, false);

	if (region)
		__builtin_prefetch(region->entries + home(region, place_of(address)), 1);
}

enum blocks_result blocks_add(const struct block *block, struct block *stale)
{
	uint64_t number = block->address >> REGION_BITS;
	struct region *region = find_region(number, true);
	enum blocks_result result = BLOCKS_ADDED;

	if (UNLIKELY(!region || !lock_take(&region->lock)))
		return BLOCKS_FULL;
	if (UNLIKELY(is_full(region->count, region->capacity) && !region->direct) && !grow(region, number)) {
		lock_release(&region->lock);
		return BLOCKS_FULL;
	}

	uint32_t place = place_of(block->address);
	struct entry *entry = &region->entries[search(region, place)];

	if (UNLIKELY(entry->row)) {
		*stale = unpack(region, number, *entry);
		result = BLOCKS_REPLACED;
	} else {
		region->count++;
	}
	*entry = (struct entry){ .row = block->row,
				 .place = place,
				 .sampled = block->sampled,
				 .stage = block->stage,
				 .size = (uint16_t)MIN(block->size, LARGE),
				 .weight = block->weight,
				 .birth = block->birth };
	if (block->size >= LARGE)
		region->large_size = block->size;
	region->youngest = block->birth;
	region->has_new = true;
	if (UNLIKELY(!region->listed)) {
		region->listed = true;
		list(region, number);
	}
	lock_release(&region->lock);
	return result;
}

/* Moves up the entries that could no longer be found across the hole. */
static ALWAYS_INLINE void close_hole(struct region *region, uint32_t hole)
{
	struct entry *entries = region->entries;

	for (uint32_t index = after(region, hole); !region->direct && entries[index].row;
	     index = after(region, index)) {
		uint32_t wanted = home(region, entries[index].place);

		if (index - wanted >= index - hole) {
			entries[hole] = entries[index];
			hole = index;
		}
	}
	entries[hole].row = 0;
}

bool blocks_may_hold(uintptr_t address)
{
	const struct region *region = find_region(address >> REGION_BITS, false);

	return region && __atomic_load_n(&region->count, __ATOMIC_RELAXED);
}

bool blocks_remove(uintptr_t address, struct block *block)
{
	uint64_t number = address >> REGION_BITS;
	struct region *region = find_region(number, false);

	if (!region || !__atomic_load_n(&region->count, __ATOMIC_RELAXED) || !lock_take(&region->lock))
		return false;

	uint32_t index = search(region, place_of(address));
	bool found = region->entries[index].row && region->entries[index].place == place_of(address);

	if (found) {
		*block = unpack(region, number, region->entries[index]);
		close_hole(region, index);
		region->count--;
	}
	lock_release(&region->lock);
	return found;
}

/* The visitor reads each block, so all are fetched before the first is visited. Tells whether any is still young. */
static bool sweep_batch(struct region *region, uint64_t number, uint32_t first, uint16_t now, blocks_visitor *visit,
			void *context)
{
	struct entry *due[SWEEP_BATCH];
	uint32_t count = 0, young = 0;

	for (uint32_t index = first; index < MIN(first + SWEEP_BATCH, region->capacity); index++) {
		struct entry *entry = due[count] = &region->entries[index];
		uint32_t is_young = (uint32_t)(entry->row != 0) & (uint32_t)(entry->stage != BLOCK_OLD);

		young += is_young;
		count += is_young & ((uint32_t)(entry->stage < BLOCK_YOUNG) | block_has_aged(entry->birth, now));
	}
	for (uint32_t i = 0; i < count; i++)
		__builtin_prefetch((const void *)unpack(region, number, *due[i]).address);
	for (uint32_t i = 0; i < count; i++) {
		struct block block = unpack(region, number, *due[i]);

		visit(&block, context);
		due[i]->row = block.row;
		due[i]->stage = block.stage;
		region->has_new |= block.stage == BLOCK_UNSURE;
		young -= block.stage == BLOCK_OLD;
	}
	return young;
}

static bool sweep_region(struct region *region, uint64_t number, uint16_t now, blocks_visitor *visit, void *context)
{
	bool young = false;

	if (!region->has_new && !block_has_aged(region->youngest, now))
		return region->count;
	region->has_new = false;
	for (uint32_t first = 0; region->count && first < region->capacity; first += SWEEP_BATCH)
		young |= sweep_batch(region, number, first, now, visit, context);
	return young;
}

void blocks_sweep(uint16_t now, blocks_visitor *visit, void *context)
{
	for (uint64_t number = __atomic_exchange_n(&first_listed, 0, __ATOMIC_ACQ_REL), next; number; number = next) {
		struct region *region = find_region(number, false);

		if (!region)
			return;
		next = region->next;
		if (!lock_take(&region->lock)) {
			list(region, number);
			continue;
		}
		region->listed = sweep_region(region, number, now, visit, context);
		if (region->listed)
			list(region, number);
		lock_release(&region->lock);
	}
}

void blocks_each(blocks_visitor *visit, void *context)
{
	for (uint64_t leaf = 0; directory && leaf < LEAVES; leaf++) {
		for (uint64_t i = 0; directory[leaf] && i < 1 << LEAF_BITS; i++) {
			const struct region *region = &directory[leaf][i];

			for (uint32_t index = 0; index < region->capacity; index++) {
				struct block block = unpack(region, leaf << LEAF_BITS | i, region->entries[index]);

				if (block.row)
					visit(&block, context);
			}
		}
	}
}

void blocks_forget(void)
{
	directory = NULL;
	first_listed = 0;
}
