#include "record/heap.h"

#include "record/census.h"
#include "record/filter.h"
#include "record/heir.h"
#include "record/vtables.h"

#include <sys/param.h>

enum {
	SAMPLES_PER_REVIEW = 16,
	SWEEPS_PER_PEAK = 32,
};

bool heap_sampling;

/* Functions that take `exact` are compiled once for each mode, so that exact tracing pays for no sampling. */
static struct mode {
	bool exact, fast_free;
	int64_t swept_peak;
} mode;

void heap_start(bool exact, bool fast_free)
{
	mode = (struct mode){ .exact = exact, .fast_free = fast_free };
	vtables_start(fast_free);
	level_start(fast_free);
}

/* Types are read at a peak, or a heap built and dropped between censuses would have none. That takes a while, so the
 * peak's rows are those after it only if other threads have not lowered the heap meanwhile. */
static void read_types_at_peak(struct slot *slot, int64_t live)
{
	mode.swept_peak = live;
	census_sweep(slot);

	const struct level after = level_with(&slot->heap.unreported);

	if (level_bytes(&after) >= header->heap.peak)
		ADD(header->heap.peak_epoch, 1);
}

static void declare_peak(struct slot *slot, int64_t live)
{
	struct raw_gauge *gauge = &header->heap;
	int64_t peak = LOAD(gauge->peak);

	while (live > peak) {
		if (!__atomic_compare_exchange_n(&gauge->peak, &peak, live, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			continue;
		ADD(gauge->peak_epoch, 1);
		gauge->peak_time_ns = arena_elapsed_ns();
		header->peak_slack =
			(uint64_t)MAX(batch_size(), BATCH_BYTES) * (header->threads_alive - 1 + heap_sampling);
		break;
	}
	if (live > mode.swept_peak + mode.swept_peak / SWEEPS_PER_PEAK + BATCH_BYTES)
		read_types_at_peak(slot, live);
}

/* With several threads, a little growth goes unreported, so that they do not all queue here while the heap grows. */
static NOINLINE void report(struct slot *slot)
{
	struct heap_thread *heap = &slot->heap;
	struct level whole;

	if (!level_report(&heap->unreported, &whole))
		return;
	header->heap.now = heap->live = level_bytes(&whole);
	heap->followed_blocks = whole.followed_blocks;
	heap->lacks_samples = whole.other_blocks >= heap->most_blocks && level_lacks_samples(&whole);
	if (heap->live > header->heap.peak) {
		heap->most_blocks = MIN(heap->most_blocks, whole.other_blocks);
		declare_peak(slot, heap->live);
	}
	heap->headroom = header->heap.peak - heap->live;
	batch_note_report(&heap->leeway);
	if (header->threads_alive > 1)
		heap->headroom += batch_unseen_growth();
}

static int64_t unreported_growth(const struct heap_thread *heap)
{
	return heap->unreported.exact + heap->unreported.other_footprint;
}

static ALWAYS_INLINE void report_if_far_off(struct slot *slot)
{
	int64_t growth = unreported_growth(&slot->heap);

	if (UNLIKELY(growth > slot->heap.leeway.bytes || growth < -slot->heap.leeway.bytes))
		report(slot);
}

/* The heap is at its highest just before a free. */
static ALWAYS_INLINE void report_if_at_peak(struct slot *slot)
{
	if (UNLIKELY(unreported_growth(&slot->heap) > slot->heap.headroom))
		report(slot);
}

static void empty_tally(struct slot *slot)
{
	struct heap_thread *heap = &slot->heap;

	heap_thread_add_tally(heap, &heap->unreported);
	heap->batch = slot->sampler.gap ? batch_size() : 0;
	tally.allocations_known = tally.allocations;
	tally.bytes_known = tally_bytes(&tally);
	tally.bytes_at_report = tally.bytes_known + (uint64_t)heap->batch;
	tally.until_report = tally.freed_until_report = heap->batch;
	tally.footprint = tally.frees = 0;
}

static bool is_at_peak(const struct heap_thread *heap)
{
	return heap->live >= header->heap.peak;
}

/* Denser samples help only while small blocks are being added. */
static bool small_blocks_pile_up(struct heap_thread *heap)
{
	if (!heap->lacks_samples)
		return false;

	int64_t blocks = heap_thread_level(heap).other_blocks;

	heap->lacks_samples = blocks > heap->most_blocks;
	heap->most_blocks = MAX(heap->most_blocks, blocks);
	return heap->lacks_samples;
}

static void begin_sampling(void)
{
	bool is_heir = heir_start();

	if (!__atomic_exchange_n(&heap_sampling, true, __ATOMIC_ACQ_REL) && mode.fast_free && !is_heir)
		filter_open();
}

static NOINLINE void review(struct slot *slot)
{
	struct heap_thread *heap = &slot->heap;
	const struct spending total = { .samples = heap->samples,
					.frames = slot->walker.frames_walked,
					.rules = slot->walker.rules_learned,
					.rows = slot->rows.count,
					.bytes = tally_bytes(&tally),
					.growth = heap->live };
	const struct spending *last = &heap->reviewed;
	const struct spending recent = { total.samples - last->samples, total.frames - last->frames,
					 total.rules - last->rules,	total.rows - last->rows,
					 total.bytes - last->bytes,	total.growth - last->growth };
	const struct heap_state state = { heap->live, heap->followed_blocks, is_at_peak(heap),
					  small_blocks_pile_up(heap) };
	uint32_t gap = budget_review(&recent, &state);

	heap->reviewed = total;
	if (!gap || heap->stopped)
		return;
	if (!LOAD(heap_sampling))
		begin_sampling();
	sampler_set_gap(&slot->sampler, tally.until_sample, gap);
}

NOINLINE void heap_tally_ran_out(struct slot *slot)
{
	struct heap_thread *heap = &slot->heap;

	empty_tally(slot);
	slot_publish_totals(slot, &tally);
	report_if_at_peak(slot);
	report_if_far_off(slot);
	if (!heap->batch || heap->lacks_samples ||
	    heap->live > heap->reviewed.growth + heap->reviewed.growth / 16 + budget_notable_growth(is_at_peak(heap)))
		review(slot);
	census_poll(slot, sys_clock_ns(CLOCK_MONOTONIC_COARSE));
}

void heap_settle(struct slot *slot)
{
	empty_tally(slot);
	slot_publish_totals(slot, &tally);
	report(slot);
}

void heap_stop_sampling(struct slot *slot)
{
	slot->heap.stopped = true;
	if (slot->sampler.gap)
		sampler_set_gap(&slot->sampler, tally.until_sample, 0);
	heap_settle(slot);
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

static ALWAYS_INLINE void count_death(struct slot *slot, const struct block *block, uint32_t ref, uint64_t now_ns)
{
	struct raw_row *row = row_at(ref);
	uint64_t bytes = block->size * block->weight;

	if (block->stage == BLOCK_OLD || block_has_aged(block->birth, block_clock(now_ns))) {
		struct raw_key key = row->key;

		key.flags |= RAW_OLD;
		if (!(row->key.flags & RAW_OLD) && (ref = rows_find(&slot->rows, key)))
			row = row_at(ref);
	} else if (block->address == slot->heap.last_block && tally.allocations == slot->heap.last_allocation) {
		row->temporary_bytes += bytes;
		row->temporary_count += block->weight;
		return;
	}
	row->died += bytes;
}

static ALWAYS_INLINE void book_free(struct slot *slot, const struct block *block, size_t footprint, uint64_t now_ns,
				    bool exact)
{
	uint32_t ref = rows_own_twin(&slot->rows, block->row);

	if (!exact)
		filter_remove((const void *)block->address);
	change_level(&slot->heap.unreported, block, footprint, -1);
	if (UNLIKELY(!ref))
		return;
	rows_change_live(&slot->rows, ref, &header->heap, -(int64_t)(block->size * block->weight),
			 -(int32_t)block->weight);
	count_death(slot, block, ref, now_ns);
}

static NOINLINE void book_rare_free(struct slot *slot, const struct block *block, size_t footprint, uint64_t now_ns)
{
	book_free(slot, block, footprint, now_ns, mode.exact);
}

static ALWAYS_INLINE bool follow(struct slot *slot, const struct block *block, size_t footprint, uint64_t now_ns)
{
	struct block stale;
	enum blocks_result result = blocks_add(block, &stale);

	if (UNLIKELY(result == BLOCKS_FULL))
		arena_count_loss(RAW_LOSS_BLOCKS);
	if (UNLIKELY(result == BLOCKS_REPLACED))
		book_rare_free(slot, &stale, stale.size + footprint - block->size, now_ns);
	return result != BLOCKS_FULL;
}

/* Gives false if the block is not followed after all. */
static ALWAYS_INLINE bool record(struct slot *slot, const struct allocation *allocation, uint32_t weight, bool sampled,
				 bool exact)
{
	blocks_prefetch((uintptr_t)allocation->address);

	uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC_COARSE), bytes = allocation->size * weight;

	census_poll(slot, now_ns);

	uint32_t no_hint = 0, *hint = &no_hint;
	uint32_t node = exact ? repeats_walk(&slot->repeats, &slot->walker, &allocation->caller, &hint)
			      : walker_walk(&slot->walker, &allocation->caller, NULL);
	const struct raw_key key = { .node = node,
				     .thread = slot->thread,
				     .measure = RAW_HEAP,
				     .kind = allocation->entry,
				     .size_class = rows_size_class(allocation->size),
				     .flags = sampled ? RAW_SAMPLED : 0 };
	const struct block block = { .address = (uintptr_t)allocation->address,
				     .size = allocation->size,
				     .row = rows_find_again(&slot->rows, key, hint),
				     .weight = weight,
				     .birth = block_clock(now_ns),
				     .sampled = sampled };

	slot->heap.samples++;
	if (UNLIKELY(!block.row))
		return false;

	struct raw_row *row = row_at(block.row);

	if (LIKELY(!counting_is_paused())) {
		row->amount += bytes;
		row->count += weight;
		if (sampled)
			row->variance += (float)bytes * (float)bytes;
	}
	if (!follow(slot, &block, allocation->footprint, now_ns))
		return false;
	if (!exact)
		filter_add(allocation->address);
	rows_change_live(&slot->rows, block.row, &header->heap, (int64_t)bytes, (int32_t)weight);
	change_level(&slot->heap.unreported, &block, allocation->footprint, 1);
	slot->heap.last_block = block.address;
	slot->heap.last_allocation = tally.allocations;
	return true;
}

static ALWAYS_INLINE void allocated(struct slot *slot, const struct allocation *allocation, bool exact)
{
	struct sampler *sampler = &slot->sampler;
	bool sampled = !exact && !sampler_is_certain(sampler, allocation->stratum, allocation->footprint);
	uint32_t weight =
		sampled ? sampler_weigh(sampler, tally.until_sample, allocation->stratum, allocation->footprint) : 1;

	tally.allocations++;
	if (!exact && sampler->gap)
		tally.until_report -= (int64_t)allocation->size;
	else
		tally.bytes_at_report += allocation->size;
	slot_publish_totals(slot, &tally);
	if ((weight && record(slot, allocation, MIN(weight, BLOCK_HEAVIEST), sampled, exact)) || exact ||
	    !heap_sampling) {
		tally.allocations_known++;
		tally.bytes_known += allocation->size;
	} else {
		tally.footprint += allocation->footprint;
	}
	if (!exact && tally.until_report < 0)
		heap_tally_ran_out(slot);
	else
		report_if_far_off(slot);
	if (!exact && slot->heap.samples - slot->heap.reviewed.samples >= SAMPLES_PER_REVIEW)
		review(slot);
}

static NOINLINE void allocated_by_default(struct slot *slot, struct allocation allocation)
{
	allocated(slot, &allocation, false);
}

void heap_allocated(struct slot *slot, const struct allocation *allocation)
{
	if (mode.exact)
		allocated(slot, allocation, true);
	else
		allocated_by_default(slot, *allocation);
}

static ALWAYS_INLINE void detach(struct slot *slot, void *address, size_t footprint, struct release *release,
				 bool exact)
{
	blocks_prefetch((uintptr_t)address);
	release->now_ns = sys_clock_ns(CLOCK_MONOTONIC_COARSE);
	census_poll(slot, release->now_ns);
	if (!exact && slot->sampler.gap)
		empty_tally(slot);
	report_if_at_peak(slot);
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
		book_free(slot, &block, release->footprint, release->now_ns, exact);
	else if (heap_sampling && !release->inherited)
		level_add_others(&slot->heap.unreported, 0, 1, -(int64_t)release->footprint, 0);
	report_if_far_off(slot);
}

static ALWAYS_INLINE void freed(struct slot *slot, void *address, size_t footprint, bool exact)
{
	struct release release;

	detach(slot, address, footprint, &release, exact);
	book_release(slot, &release, exact);
}

static FLATTEN NOINLINE void freed_by_default(struct slot *slot, void *address, size_t footprint)
{
	freed(slot, address, footprint, false);
}

void heap_freed(struct slot *slot, void *address, size_t footprint)
{
	if (mode.exact)
		freed(slot, address, footprint, true);
	else
		freed_by_default(slot, address, footprint);
}

void heap_detach(struct slot *slot, void *address, size_t footprint, struct release *release)
{
	detach(slot, address, footprint, release, false);
}

void heap_release(struct slot *slot, const struct release *release)
{
	book_release(slot, release, mode.exact);
}

void heap_reattach(struct slot *slot, const struct release *release)
{
	if (release->followed && !follow(slot, &release->block, release->footprint, release->now_ns))
		book_rare_free(slot, &release->block, release->footprint, release->now_ns);
}
