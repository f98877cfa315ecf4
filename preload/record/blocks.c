#include "record/blocks.h"

#include "record/regions.h"
#include "record/sweep.h"

#include <sys/param.h>

static uint32_t blocks_in(const struct region *region)
{
	return region ? __atomic_load_n(&region->table.blocks, __ATOMIC_RELAXED) : 0;
}

/* A heap that is being filled gives each region about as many blocks as the one before, so start at that. */
static NOINLINE bool grow(struct region *region, uint64_t number)
{
	return buckets_grow(&region->table, region->table.length ? 0 : blocks_in(regions_find(number - 1, false)));
}

void blocks_prefetch(uintptr_t address)
{
	const struct region *region = regions_find(address >> REGION_BITS, false);

	if (region)
		__builtin_prefetch(buckets_home(&region->table, tag_place(address)), 1);
}

static ALWAYS_INLINE bool take_out(struct region *region, uintptr_t address, struct block *block)
{
	size_t index = 0;
	struct bucket *bucket = buckets_find(&region->table, tag_place(address), &index);

	if (bucket) {
		*block = region_block(region, address, bucket, index);
		buckets_erase(&region->table, bucket, index, tag_place(address));
	}
	return bucket != nullptr;
}

/* A block as a bucket holds it. It fits in two registers. */
struct packed {
	uint64_t entry;
	uint32_t tag, weight;
};

static NOINLINE enum blocks_result put_carefully(struct region *region, uintptr_t address, uint64_t size,
						 struct packed block, struct block *stale)
{
	uint64_t number = address >> REGION_BITS;
	struct buckets *table = &region->table;

	if (buckets_are_full(table->length, table->blocks) && !grow(region, number))
		return BLOCKS_FULL;

	bool replaced = take_out(region, address, stale);

	if (buckets_are_crowded(table, buckets_put(table, block.tag, block.entry, block.weight)))
		buckets_scatter(table);
	if (size >= REGION_LARGE)
		region->large_size = size;
	if (region->news != HAS_NEW)
		sweep_note_news(region, number);
	return replaced ? BLOCKS_REPLACED : BLOCKS_ADDED;
}

enum blocks_result blocks_add(const struct block *block, struct block *stale)
{
	struct region *region = regions_find(block->address >> REGION_BITS, true);
	const struct packed packed = { entry_of(block->row, MIN(block->size, REGION_LARGE), block->birth),
				       tag_of(tag_place(block->address), block->stage),
				       block->sampled ? block->weight : 0 };
	enum blocks_result result = BLOCKS_ADDED;

	if (UNLIKELY(!region || !region_lock(region)))
		return BLOCKS_FULL;
	region->youngest = (uint16_t)block->birth;
	if (UNLIKELY(block->size >= REGION_LARGE || region->news != HAS_NEW ||
		     !buckets_put_at_home(&region->table, packed.tag, packed.entry, packed.weight)))
		result = put_carefully(region, block->address, block->size, packed, stale);
	lock_release(&region->lock);
	return result;
}

bool blocks_may_hold(uintptr_t address)
{
	struct region *region = regions_find(address >> REGION_BITS, false);
	size_t index;

	if (!blocks_in(region))
		return false;
	if (!region_lock(region))
		return true;

	bool held = buckets_find(&region->table, tag_place(address), &index);

	lock_release(&region->lock);
	return held;
}

bool blocks_remove(uintptr_t address, struct block *block)
{
	struct region *region = regions_find(address >> REGION_BITS, false);

	if (UNLIKELY(!blocks_in(region) || !region_lock(region)))
		return false;

	bool found = take_out(region, address, block);

	lock_release(&region->lock);
	return found;
}

static void visit_region(const struct region *region, uint64_t number, blocks_visitor *visitor, void *context)
{
	const struct bucket *bucket = region->table.first;

	for (uint32_t left = region->table.length; left; left--, bucket++) {
		for (uint32_t used = bucket_match(bucket, TAG_USED, TAG_USED); used; used &= used - 1) {
			size_t index = arch_first_lane(used);
			struct block block = region_block(region, region_address(number, bucket, index), bucket, index);

			visitor(&block, context);
		}
	}
}

void blocks_each(blocks_visitor *visitor, void *context)
{
	for (uint64_t leaf = 0; regions_directory && leaf < REGION_LEAVES; leaf++)
		for (uint64_t i = 0; regions_directory[leaf] && i < 1 << REGION_LEAF_BITS; i++)
			visit_region(&regions_directory[leaf][i], leaf << REGION_LEAF_BITS | i, visitor, context);
}

void blocks_forget(void)
{
	regions_forget();
	sweep_forget();
}
