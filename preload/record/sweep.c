#include "record/sweep.h"

#include "record/regions.h"

enum { SWEEP_LEAD = 64 }; /* how many blocks are being fetched while one is visited */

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

/* One region's sweep. The visitor reads each block, so blocks wait in a queue while they are fetched. */
struct pass {
	struct region *region;
	uint64_t number;
	uint32_t now;
	bool all_aged;
	uint32_t stages; /* a bit for each that some block is left in */
	size_t queued, visited;
	uintptr_t *queue; /* each is a bucket's address plus an index */
};

/* A bit for each block that is due for a visit. */
static ALWAYS_INLINE uint32_t due_blocks(struct pass *pass, const struct bucket *bucket)
{
	uint32_t fresh = bucket_match(bucket, tag_of(0, BLOCK_YOUNG), TAG_USED); /* new or unsure */
	uint32_t young = bucket_match(bucket, TAG_USED | TAG_STAGE, tag_of(0, BLOCK_YOUNG)), aged = 0;

	if (!young || pass->all_aged)
		return fresh | young;
#pragma GCC unroll BUCKET_BLOCKS
	for (int i = BUCKET_BLOCKS - 1; i >= 0; i--)
		aged = 2 * aged + block_has_aged(entry_birth(bucket->entries[i]), pass->now);
	pass->stages |= young & ~aged ? 1 << BLOCK_YOUNG : 0;
	return fresh | (young & aged);
}

static ALWAYS_INLINE void queue_due(struct pass *pass, const struct bucket *bucket)
{
	for (uint32_t due = due_blocks(pass, bucket); due; due &= due - 1) {
		pass->queue[pass->queued++ % SWEEP_LEAD] = (uintptr_t)bucket + arch_first_lane(due);
		__builtin_prefetch((const void *)region_address(pass->number, bucket, arch_first_lane(due)));
	}
}

static ALWAYS_INLINE void visit_next(struct pass *pass, blocks_visitor *visitor, void *context)
{
	uintptr_t place = pass->queue[pass->visited++ % SWEEP_LEAD];
	size_t index = place % sizeof(struct bucket);
	struct bucket *bucket = (struct bucket *)(place - index);
	struct block block = region_block(pass->region, region_address(pass->number, bucket, index), bucket, index);

	visitor(&block, context);
	bucket->entries[index] = entry_with_row(bucket->entries[index], block.row);
	bucket->tags[index] = (uint16_t)tag_of((uint16_t)block.address, block.stage);
	pass->stages |= 1U << block.stage;
}

static enum news news_of(uint32_t stages)
{
	if (stages & 1 << BLOCK_UNSURE)
		return HAS_NEW;
	return stages & 1 << BLOCK_YOUNG ? AGEING : UNLISTED;
}

/* Tells whether it stays listed. */
static ALWAYS_INLINE bool sweep_region(struct region *region, uint64_t number, uint32_t now, blocks_visitor *visitor,
				       void *context)
{
	if ((LOAD(region->news) == AGEING && !block_has_aged(LOAD(region->youngest), now)) || !region_lock(region))
		return true;

	uintptr_t queue[SWEEP_LEAD];
	struct pass pass = { region, number, now, block_has_aged(region->youngest, now), .queue = queue };

	for (size_t i = 0; region->table.blocks && i < region->table.length; i++) {
		queue_due(&pass, &region->table.first[i]);
		while (pass.queued - pass.visited > SWEEP_LEAD - BUCKET_BLOCKS)
			visit_next(&pass, visitor, context);
	}
	while (pass.visited < pass.queued)
		visit_next(&pass, visitor, context);
	region->news = news_of(pass.stages);
	lock_release(&region->lock);
	return news_of(pass.stages) != UNLISTED;
}

void sweep_due_blocks(uint32_t now, blocks_visitor *visitor, void *context)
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
