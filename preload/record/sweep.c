#include "record/sweep.h"

enum {
	SWEEP_LEAD = 64, /* how many blocks are being fetched while one is visited */
	SWEEP_STRIDE = 16,
};

static uint32_t first_listed; /* since the last sweep */
static uint32_t first_kept;   /* by the last sweep */

NOINLINE void sweep_note_news(struct region *region, uint64_t number)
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

/* A bit for each block that is due for a visit. Adds to `waiting` those that will be later. */
static ALWAYS_INLINE uint32_t due_blocks(const struct bucket *bucket, uint32_t now, bool all_aged, uint32_t *waiting)
{
	uint32_t fresh = bucket_match(bucket, tag_of(0, BLOCK_YOUNG), TAG_USED); /* new or unsure */
	uint32_t young = bucket_match(bucket, TAG_USED | TAG_STAGE, tag_of(0, BLOCK_YOUNG)), aged = 0;

	if (!young || all_aged)
		return fresh | young;
#pragma GCC unroll BUCKET_BLOCKS
	for (int i = BUCKET_BLOCKS - 1; i >= 0; i--)
		aged = 2 * aged + block_has_aged(entry_birth(bucket->entries[i]), now);
	*waiting |= young & ~aged;
	return fresh | (young & aged);
}

/* Gives the bit of the stage that the block is in afterwards. */
static ALWAYS_INLINE uint32_t visit_due(struct region *region, uint64_t number, struct bucket *bucket, size_t index,
					blocks_visitor *visitor, void *context)
{
	struct block block = region_block(region, region_address(number, bucket, index), bucket, index);

	visitor(&block, context);
	bucket->entries[index] = bucket->entries[index] >> 32 << 32 | block.row;
	bucket->tags[index] = (uint16_t)tag_of((uint16_t)block.address, block.stage);
	return 1U << block.stage;
}

/* Tells whether it stays listed. */
static ALWAYS_INLINE bool sweep_region(struct region *region, uint64_t number, uint32_t now, blocks_visitor *visitor,
				       void *context)
{
	uintptr_t queue[SWEEP_LEAD]; /* a bucket's address plus an index */
	size_t queued = 0, visited = 0;
	uint32_t stages = 0, waiting = 0;

	if ((LOAD(region->news) == AGEING && !block_has_aged(LOAD(region->youngest), now)) || !region_lock(region))
		return true;

	bool all_aged = block_has_aged(region->youngest, now);
	struct bucket *bucket = region->table.first, *end = bucket + (region->table.blocks ? region->table.length : 0);

	while (bucket < end || visited < queued) {
		for (; bucket < end && queued - visited <= SWEEP_LEAD - BUCKET_BLOCKS; bucket++) {
			for (uint32_t due = due_blocks(bucket, now, all_aged, &waiting); due; due &= due - 1) {
				queue[queued++ % SWEEP_LEAD] = (uintptr_t)bucket + arch_first_lane(due);
				__builtin_prefetch((const void *)region_address(number, bucket, arch_first_lane(due)));
			}
		}
		for (size_t stop = bucket < end ? visited + SWEEP_STRIDE : queued; visited < stop; visited++) {
			uintptr_t next = queue[visited % SWEEP_LEAD];

			stages |= visit_due(region, number, (struct bucket *)(next & -sizeof(*bucket)),
					    next % sizeof(*bucket), visitor, context);
		}
	}

	enum news news = stages & 1 << BLOCK_UNSURE		? HAS_NEW
			 : waiting || stages & 1 << BLOCK_YOUNG ? AGEING
								: UNLISTED;

	region->news = news;
	lock_release(&region->lock);
	return news != UNLISTED;
}

void blocks_sweep(uint32_t now, blocks_visitor *visitor, void *context)
{
	const uint32_t lists[] = { first_kept, __atomic_exchange_n(&first_listed, 0, __ATOMIC_ACQ_REL) };
	struct region *region;

	first_kept = 0;
	for (int i = 0; i < 2; i++) {
		for (uint32_t number = lists[i], next; number && (region = regions_find(number, false));
		     number = next) {
			next = region->next;
			if (sweep_region(region, number, now, visitor, context)) {
				region->next = first_kept;
				first_kept = number;
			}
		}
	}
}

void sweep_forget(void)
{
	first_listed = first_kept = 0;
}
