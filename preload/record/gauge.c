#include "record/gauge.h"

#include "record/census.h"
#include "record/crowd.h"
#include "record/review.h"
#include "record/summit.h"

#include <sys/param.h>

enum { SWEEPS_PER_PEAK = 32 };

static int64_t swept_peak;

void gauge_start(void)
{
	swept_peak = 0;
	summit_forget();
	crowd_forget();
}

/* Types are read at a peak, or a heap built and dropped between censuses would have none. That takes a while, so the
 * peak's rows are those after it only if other threads have not lowered the heap meanwhile. */
static void read_types_at_peak(struct slot *slot, int64_t live)
{
	swept_peak = live;
	census_sweep(slot);

	const struct level after = level_with(&slot->heap.unreported);

	if (level_bytes(&after) + crowd_last_hidden() >= header->heap.peak)
		summit_reach(live);
}

static void declare_peak(struct slot *slot, int64_t live)
{
	struct raw_gauge *gauge = &header->heap;
	int64_t peak = LOAD(gauge->peak);

	while (live > peak) {
		if (!__atomic_compare_exchange_n(&gauge->peak, &peak, live, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			continue;
		summit_reach(live);
		gauge->peak_time_ns = arena_elapsed_ns();
		header->peak_slack =
			(uint64_t)(batch_most_hidden() + (heap_is_sampled ? MAX(batch_size(), BATCH_BYTES) : 0));
		break;
	}
	if (live > swept_peak + swept_peak / SWEEPS_PER_PEAK + BATCH_BYTES)
		read_types_at_peak(slot, live);
}

/* With several threads, a little growth goes unreported, so that they do not all queue here while the heap grows. */
NOINLINE void gauge_report(struct slot *slot)
{
	struct heap_thread *heap = &slot->heap;
	int64_t growth = level_growth(&heap->unreported), most_hidden = batch_most_hidden();
	struct level whole;

	if (!level_report(&heap->unreported, most_hidden, &whole))
		return;
	heap->reported += growth;
	header->heap.now = heap->live = crowd_check(level_bytes(&whole), most_hidden);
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
	if (!slot->sampler.gap && crowd_hides_much(most_hidden)) /* with no tally, only this shows a higher fall */
		heap->headroom = MIN(heap->headroom, MAX(growth, -growth) / 4 * 5);
}

static void look_at_crowd(struct slot *slot, int64_t height, int64_t most_hidden)
{
	int64_t live = crowd_look(height, most_hidden);

	if (live > header->heap.peak)
		declare_peak(slot, live);
}

NOINLINE void gauge_report_peak(struct slot *slot)
{
	int64_t height = level_growth(&slot->heap.unreported);

	gauge_report(slot);
	if (!slot->sampler.gap)
		look_at_crowd(slot, height, batch_most_hidden());
}

/* How much the thread had added if it has now begun to free that, and otherwise 0. */
static int64_t height_of_fall(struct heap_thread *heap, int64_t unreported)
{
	int64_t held = heap->reported + unreported;

	heap->lowest = MIN(heap->lowest, held);
	heap->highest = MAX(heap->highest, held);
	if (heap->highest - held <= heap->batch / 4 && !heap->stopped)
		return 0;

	int64_t height = heap->highest - heap->lowest;

	heap->lowest = heap->highest = held;
	return height;
}

void gauge_empty_tally(struct slot *slot)
{
	struct heap_thread *heap = &slot->heap;

	heap_thread_add_tally(&tally, &heap->unreported);
	tally_clear();
	heap->threads = header->threads_alive;
	heap->batch = slot->sampler.gap ? batch_size() : 0;
	heap->most_hidden = batch_most_hidden();
	tally_wind_up(heap->batch);
	look_at_crowd(slot, height_of_fall(heap, level_growth(&heap->unreported)), heap->most_hidden);
}

/* Churn runs the tally out again and again while the heap stays as it is. Then the tally can simply go on. */
static ALWAYS_INLINE bool has_no_news(const struct heap_thread *heap, int64_t growth)
{
	return heap->batch && heap->threads == header->threads_alive && !heap->lacks_samples &&
	       growth <= MIN(heap->headroom, heap->leeway.bytes) && growth >= -heap->leeway.bytes;
}

static NOINLINE void take_stock(struct slot *slot)
{
	gauge_empty_tally(slot);
	slot_publish_totals(slot, &tally);
	gauge_report_if_at_peak(slot);
	gauge_report_if_far_off(slot);
	review_if_heap_changed(slot);
	census_poll(slot, sys_clock_ns(CLOCK_MONOTONIC_COARSE));
}

NOINLINE void gauge_tally_ran_out(struct slot *slot)
{
	struct heap_thread *heap = &slot->heap;
	int64_t growth = level_growth(&heap->unreported) + tally_growth(&tally);

	if (!has_no_news(heap, growth)) {
		take_stock(slot);
		return;
	}
	tally_wind_up(heap->batch);
	slot_publish_totals(slot, &tally);
	look_at_crowd(slot, height_of_fall(heap, growth), heap->most_hidden);
}

void gauge_settle(struct slot *slot)
{
	gauge_empty_tally(slot);
	slot_publish_totals(slot, &tally);
	gauge_report(slot);
}

void gauge_stop_sampling(struct slot *slot)
{
	slot->heap.stopped = true;
	if (slot->sampler.gap)
		sampler_set_gap(&slot->sampler, tally.until_sample, 0);
	gauge_settle(slot);
}
