#include "record/blocks.h"

#include "os/lock.h"
#include "record/buckets.h"

#include <limits.h>
#include <sys/param.h>
#include <sys/single_threaded.h>

enum {
	REGION_BITS = 16,
	LEAF_BITS = 14, /* a leaf of the directory covers 1 GiB */
	LEAVES = 1 << (ARCH_ADDRESS_BITS - REGION_BITS - LEAF_BITS),
	SWEEP_BUCKETS = 16,
	LARGE = UINT16_MAX, /* as an entry's size: see the region */
};

struct region {
	struct lock lock;
	uint8_t news; /* enum news */
	uint16_t youngest;
	uint32_t next; /* in a list of those to sweep, by number; 0 ends it */
	struct buckets table;
	uint64_t large_size; /* only one block of LARGE bytes can start in a region */
};

enum news { UNLISTED, AGEING, HAS_NEW };

static struct region **directory;
static uint32_t first_listed; /* since the last sweep */
static uint32_t first_kept;   /* by the last sweep */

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

/* An atomic instruction here is a sixth of what exact tracing costs. malloc itself does without while libc says so. */
static ALWAYS_INLINE bool lock_region(struct region *region)
{
	return __libc_single_threaded || lock_take(&region->lock);
}

static uint32_t blocks_in(const struct region *region)
{
	return region ? __atomic_load_n(&region->table.blocks, __ATOMIC_RELAXED) : 0;
}

/* A heap that is being filled gives each region about as many blocks as the one before, so start at that. */
static NOINLINE bool grow(struct region *region, uint64_t number)
{
	return buckets_grow(&region->table, region->table.length ? 0 : blocks_in(find_region(number - 1, false)));
}

static ALWAYS_INLINE struct block unpack(const struct region *region, uint64_t number, const struct bucket *bucket,
					 uint32_t index)
{
	const struct entry *entry = &bucket->entries[index];

	return (struct block){ .address = number << REGION_BITS | tag_place(bucket->tags[index]),
			       .size = UNLIKELY(entry->size == LARGE) ? region->large_size : entry->size,
			       .row = entry->row,
			       .weight = entry->weight ?: 1,
			       .birth = entry->birth,
			       .stage = tag_stage(bucket->tags[index]),
			       .sampled = entry->weight != 0 };
}

static NOINLINE void note_news(struct region *region, uint64_t number)
{
	bool listed = region->news != UNLISTED;

	region->news = HAS_NEW;
	if (listed)
		return;
	region->next = LOAD(first_listed);
	while (!__atomic_compare_exchange_n(&first_listed, &region->next, (uint32_t)number, true, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE))
		continue;
}

void blocks_prefetch(uintptr_t address)
{
	const struct region *region = find_region(address >> REGION_BITS, false);

	if (region)
		__builtin_prefetch(buckets_home(&region->table, tag_place(address)), 1);
}

static ALWAYS_INLINE bool take_out(struct region *region, uintptr_t address, struct block *block)
{
	uint32_t index = 0;
	struct bucket *bucket = buckets_find(&region->table, tag_place(address), &index);

	if (bucket) {
		*block = unpack(region, address >> REGION_BITS, bucket, index);
		buckets_erase(&region->table, bucket, index, tag_place(address));
	}
	return bucket != NULL;
}

enum blocks_result blocks_add(const struct block *block, struct block *stale)
{
	uint64_t number = block->address >> REGION_BITS;
	struct region *region = find_region(number, true);

	if (UNLIKELY(!region || !lock_region(region)))
		return BLOCKS_FULL;

	struct buckets *table = &region->table;

	if (UNLIKELY(buckets_are_full(table->length, table->blocks)) && !grow(region, number)) {
		lock_release(&region->lock);
		return BLOCKS_FULL;
	}

	bool replaced = take_out(region, block->address, stale);
	const struct entry entry = { block->row, (uint16_t)MIN(block->size, LARGE), block->birth,
				     block->sampled ? (uint16_t)block->weight : 0 };
	uint32_t passed = buckets_put(table, tag_of(tag_place(block->address), block->stage), entry);

	if (UNLIKELY(buckets_are_crowded(table, passed)))
		buckets_scatter(table);
	if (UNLIKELY(block->size >= LARGE))
		region->large_size = block->size;
	region->youngest = block->birth;
	if (UNLIKELY(region->news != HAS_NEW))
		note_news(region, number);
	lock_release(&region->lock);
	return UNLIKELY(replaced) ? BLOCKS_REPLACED : BLOCKS_ADDED;
}

bool blocks_may_hold(uintptr_t address)
{
	struct region *region = find_region(address >> REGION_BITS, false);
	uint32_t index;

	if (!blocks_in(region))
		return false;
	if (!lock_region(region))
		return true;

	bool held = buckets_find(&region->table, tag_place(address), &index);

	lock_release(&region->lock);
	return held;
}

bool blocks_remove(uintptr_t address, struct block *block)
{
	struct region *region = find_region(address >> REGION_BITS, false);

	if (UNLIKELY(!blocks_in(region) || !lock_region(region)))
		return false;

	bool found = take_out(region, address, block);

	lock_release(&region->lock);
	return found;
}

/* A bit for each block that is due for a visit. Notes in `waiting` whether others will be later. */
static ALWAYS_INLINE uint32_t due_blocks(const struct bucket *bucket, uint16_t now, bool *waiting)
{
	uint32_t due = bucket_match(bucket, tag_of(0, BLOCK_YOUNG), TAG_USED); /* new or unsure */
	uint32_t young = bucket_match(bucket, TAG_USED | TAG_STAGE, tag_of(0, BLOCK_YOUNG));

	if (!young)
		return due;
	for (uint32_t i = 0; i < BUCKET_BLOCKS; i++)
		due |= young & (uint32_t)block_has_aged(bucket->entries[i].birth, now) << i;
	*waiting |= (young & ~due) != 0;
	return due;
}

/* The visitor reads each block, so all are fetched before the first is visited. */
static ALWAYS_INLINE enum news sweep_buckets(struct region *region, uint64_t number, struct bucket *first,
					     uint32_t length, uint16_t now, blocks_visitor *visitor, void *context)
{
	uint8_t found[SWEEP_BUCKETS * BUCKET_BLOCKS], *end = found;
	bool waiting = false, unsure = false;

	for (uint32_t i = 0; i < length; i++) {
		for (uint32_t due = due_blocks(&first[i], now, &waiting); due; due &= due - 1) {
			*end++ = (uint8_t)(i * CHAR_BIT + (uint32_t)__builtin_ctz(due));
			__builtin_prefetch((const void *)unpack(region, number, &first[i], __builtin_ctz(due)).address);
		}
	}
	for (const uint8_t *next = found; next < end; next++) {
		struct bucket *bucket = &first[*next / CHAR_BIT];
		struct block block = unpack(region, number, bucket, *next % CHAR_BIT);

		visitor(&block, context);
		bucket->entries[*next % CHAR_BIT].row = block.row;
		bucket->tags[*next % CHAR_BIT] = tag_of((uint16_t)block.address, block.stage);
		unsure |= block.stage == BLOCK_UNSURE;
		waiting |= block.stage == BLOCK_YOUNG;
	}
	return unsure ? HAS_NEW : waiting ? AGEING : UNLISTED;
}

/* Tells whether it stays listed. */
static ALWAYS_INLINE bool sweep_region(struct region *region, uint64_t number, uint16_t now, blocks_visitor *visitor,
				       void *context)
{
	const struct buckets *table = &region->table;
	enum news news = UNLISTED;

	if ((LOAD(region->news) == AGEING && !block_has_aged(LOAD(region->youngest), now)) || !lock_region(region))
		return true;
	for (uint32_t done = 0; table->blocks && done < table->length; done += SWEEP_BUCKETS) {
		enum news more = sweep_buckets(region, number, table->first + done,
					       MIN(table->length - done, SWEEP_BUCKETS), now, visitor, context);

		news = MAX(news, more);
	}
	region->news = news;
	lock_release(&region->lock);
	return news != UNLISTED;
}

void blocks_sweep(uint16_t now, blocks_visitor *visitor, void *context)
{
	const uint32_t lists[] = { first_kept, __atomic_exchange_n(&first_listed, 0, __ATOMIC_ACQ_REL) };
	struct region *region;

	first_kept = 0;
	for (int i = 0; i < 2; i++) {
		for (uint32_t number = lists[i], next; number && (region = find_region(number, false)); number = next) {
			next = region->next;
			if (sweep_region(region, number, now, visitor, context)) {
				region->next = first_kept;
				first_kept = number;
			}
		}
	}
}

static void visit_region(const struct region *region, uint64_t number, blocks_visitor *visitor, void *context)
{
	const struct bucket *bucket = region->table.first;

	for (uint32_t left = region->table.length; left; left--, bucket++) {
		for (uint32_t used = bucket_match(bucket, TAG_USED, TAG_USED); used; used &= used - 1) {
			struct block block = unpack(region, number, bucket, __builtin_ctz(used));

			visitor(&block, context);
		}
	}
}

void blocks_each(blocks_visitor *visitor, void *context)
{
	for (uint64_t leaf = 0; directory && leaf < LEAVES; leaf++)
		for (uint64_t i = 0; directory[leaf] && i < 1 << LEAF_BITS; i++)
			visit_region(&directory[leaf][i], leaf << LEAF_BITS | i, visitor, context);
}

void blocks_forget(void)
{
	directory = NULL;
	first_listed = first_kept = 0;
}
