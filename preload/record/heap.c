#include "record/heap.h"

#include "record/census.h"
#include "record/filter.h"
#include "record/heir.h"
#include "record/summit.h"
#include "record/vtables.h"

#include <sys/param.h>

bool heap_is_exact;

void heap_start(bool exact, bool glibc)
{
	heap_is_exact = exact;
	level_start(glibc);
	gauge_start();
	review_start(glibc);
	vtables_start(glibc);
}

/* `sign` is 1 for a block that appears and -1 for one that goes. */
static ALWAYS_INLINE void change_level(struct level *level, const struct block *block, size_t footprint, int64_t sign)
{
	level->followed_blocks += sign;
	if (!block->sampled) {
		level->exact += sign * (int64_t)block->size;
		level->exact_footprint += sign * (int64_t)footprint;
	} else {
		level_add_sample(level, sign, block->size, footprint, block->weight);
	}
}

static NOINLINE struct raw_row *old_row_for(struct slot *slot, struct raw_row *row)
{
	uint32_t ref = rows_find(&slot->rows, rows_key_moved(row->key, row->key.detail, true));

	return ref ? row_at(ref) : row;
}

static ALWAYS_INLINE void count_death(struct slot *slot, const struct block *block, struct raw_row *row, uint32_t now,
				      bool exact)
{
	uint64_t bytes = block->size * block->weight;
	bool old = row->key.flags & RAW_OLD;

	if (!old && block_has_aged(block->birth, now)) {
		row = old_row_for(slot, row);
	} else if (!old && block->address == slot->heap.last_block &&
		   (exact || tally.allocations == slot->heap.last_allocation)) {
		row->temporary_bytes += bytes;
		row->temporary_count += block->weight;
		return;
	}
	row->died += bytes;
}

static ALWAYS_INLINE void book_free(struct slot *slot, const struct block *block, size_t footprint, uint32_t now,
				    bool exact)
{
	uint32_t ref = rows_own_twin(&slot->rows, block->row);

	if (!exact)
		filter_remove((const void *)block->address);
	change_level(&slot->heap.unreported, block, footprint, -1);
	if (UNLIKELY(!ref))
		return;

	struct raw_row *row = rows_change_live(&slot->rows, ref, &header->heap, -(int64_t)(block->size * block->weight),
					       -(int32_t)block->weight);

	count_death(slot, block, row, now, exact);
}

static NOINLINE void book_rare_free(struct slot *slot, struct block block, size_t footprint, uint32_t now)
{
	book_free(slot, &block, footprint, now, heap_is_exact);
}

static ALWAYS_INLINE bool follow(struct slot *slot, const struct block *block, size_t footprint, uint32_t now)
{
	struct block stale;
	enum blocks_result result = blocks_add(block, &stale);

	if (UNLIKELY(result == BLOCKS_FULL))
		arena_count_loss(RAW_LOSS_BLOCKS);
	if (UNLIKELY(result == BLOCKS_REPLACED))
		book_rare_free(slot, stale, stale.size + footprint - block->size, now);
	return result != BLOCKS_FULL;
}

/* Gives the time by the blocks' clock. */
static ALWAYS_INLINE uint32_t catch_up(struct slot *slot)
{
	uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC_COARSE);

	census_poll(slot, now_ns);
	return block_clock(now_ns);
}

static ALWAYS_INLINE struct raw_key key_of(const struct slot *slot, const struct allocation *allocation, uint32_t node,
					   bool sampled)
{
	return (struct raw_key){ .node = node,
				 .thread = slot->thread,
				 .measure = RAW_HEAP,
				 .kind = allocation->entry,
				 .size_class = rows_size_class(allocation->size),
				 .flags = sampled ? RAW_SAMPLED : 0 };
}

static ALWAYS_INLINE uint32_t row_of(struct slot *slot, const struct allocation *allocation, bool sampled, bool exact)
{
	if (!exact) {
		const struct position caller = arch_caller_of(allocation->frame);

		return rows_find(&slot->rows,
				 key_of(slot, allocation, walker_walk(&slot->walker, &caller, nullptr), sampled));
	}

	struct sighting *seen = repeats_walk(&slot->repeats, &slot->walker, allocation->frame);
	const struct raw_key key = key_of(slot, allocation, seen->node, false);

	return rows_find_again(&slot->rows, key, &seen->hints[key.size_class % REPEATS_HINTS]);
}

/* Gives false if the block is not followed after all. */
static ALWAYS_INLINE bool record(struct slot *slot, const struct allocation *allocation, uint32_t weight, bool sampled,
				 bool exact)
{
	blocks_prefetch((uintptr_t)allocation->address);

	uint32_t now = catch_up(slot), ref = row_of(slot, allocation, sampled, exact);
	uint64_t bytes = allocation->size * weight;
	const struct block block = { .address = (uintptr_t)allocation->address,
				     .size = allocation->size,
				     .row = ref,
				     .weight = weight,
				     .birth = now,
				     .sampled = sampled };

	if (UNLIKELY(!ref))
		return false;

	bool followed = follow(slot, &block, allocation->footprint, now);
	struct raw_row *row =
		LIKELY(followed) ? rows_change_live(&slot->rows, ref, &header->heap, (int64_t)bytes, (int32_t)weight)
				 : row_at(ref);

	if (LIKELY(!counting_is_paused())) {
		row->amount += bytes;
		row->count += weight;
		if (sampled)
			row->variance += (float)bytes * (float)bytes;
	}
	if (UNLIKELY(!followed))
		return false;
	change_level(&slot->heap.unreported, &block, allocation->footprint, 1);
	slot->heap.last_block = block.address;
	if (!exact) {
		filter_add(allocation->address);
		slot->heap.last_allocation = tally.allocations;
	}
	return true;
}

static ALWAYS_INLINE void trace(struct slot *slot, const struct allocation *allocation)
{
	tally_add_slowly(allocation->size, false);
	tally_note_recorded(allocation->size);
	slot_publish_totals(slot, &tally);
	record(slot, allocation, 1, false, true);
	gauge_report_if_far_off(slot);
}

static ALWAYS_INLINE void sample(struct slot *slot, const struct allocation *allocation)
{
	struct sampler *sampler = &slot->sampler;
	bool sampled = !sampler_is_certain(sampler, allocation->stratum, allocation->footprint);
	uint32_t weight =
		sampled ? sampler_weigh(sampler, tally.until_sample, allocation->stratum, allocation->footprint) : 1;

	tally_add_slowly(allocation->size, sampler->gap);
	slot_publish_totals(slot, &tally);
	slot->heap.samples += weight != 0;
	if ((weight && record(slot, allocation, MIN(weight, BLOCK_HEAVIEST), sampled, false)) || !heap_is_sampled)
		tally_note_recorded(allocation->size);
	else
		tally.footprint += allocation->footprint;
	if (tally.until_report < 0)
		gauge_tally_ran_out(slot);
	else
		gauge_report_if_far_off(slot);
	review_if_due(slot);
}

void heap_allocated(struct slot *slot, const struct allocation *allocation, bool exact)
{
	if (exact)
		trace(slot, allocation);
	else
		sample(slot, allocation);
}

static ALWAYS_INLINE void detach(struct slot *slot, void *address, size_t footprint, struct release *release,
				 bool exact)
{
	release->now = catch_up(slot);
	if (!exact && slot->sampler.gap)
		gauge_empty_tally(slot);
	gauge_report_if_at_peak(slot);
	if (UNLIKELY(footprint > SUMMIT_LARGE_BLOCK))
		summit_before_free(&slot->heap.unreported, footprint);
	release->footprint = footprint;
	release->inherited = !exact && heir_is_inherited(address);
	release->followed = blocks_remove((uintptr_t)address, &release->block);
}

static ALWAYS_INLINE void book_release(struct slot *slot, const struct release *release, bool exact)
{
	struct block block = release->block;

	if (exact) {
		block.weight = 1;
		block.sampled = false;
	}
	if (LIKELY(release->followed))
		book_free(slot, &block, release->footprint, release->now, exact);
	else if (!exact && heap_is_sampled && !release->inherited)
		level_add_others(&slot->heap.unreported, 0, 1, -(int64_t)release->footprint, 0);
	gauge_report_if_far_off(slot);
}

void heap_freed(struct slot *slot, void *address, size_t footprint, bool exact)
{
	struct release release;

	detach(slot, address, footprint, &release, exact);
	book_release(slot, &release, exact);
}

void heap_detach(struct slot *slot, void *address, size_t footprint, struct release *release)
{
	detach(slot, address, footprint, release, false);
}

void heap_release(struct slot *slot, const struct release *release)
{
	book_release(slot, release, heap_is_exact);
}

void heap_reattach(struct slot *slot, const struct release *release)
{
	if (release->followed && !follow(slot, &release->block, release->footprint, release->now))
		book_rare_free(slot, release->block, release->footprint, release->now);
}
