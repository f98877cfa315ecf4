#include "record/review.h"

#include "record/filter.h"
#include "record/heir.h"

#include <sys/param.h>

enum { SAMPLES_PER_REVIEW = 16 };

bool heap_is_sampled;

static bool has_fast_free;

void review_start(bool glibc)
{
	has_fast_free = glibc;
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

	if (!__atomic_exchange_n(&heap_is_sampled, true, __ATOMIC_ACQ_REL) && has_fast_free && !is_heir)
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
	const struct heap_state whole = { heap->live, heap->followed_blocks, is_at_peak(heap),
					  small_blocks_pile_up(heap) };
	uint32_t gap = budget_review(&recent, &whole);

	heap->reviewed = total;
	if (!gap || heap->stopped)
		return;
	if (!LOAD(heap_is_sampled))
		begin_sampling();
	sampler_set_gap(&slot->sampler, tally.until_sample, gap);
}

void review_if_due(struct slot *slot)
{
	if (slot->heap.samples - slot->heap.reviewed.samples >= SAMPLES_PER_REVIEW)
		review(slot);
}

void review_if_heap_changed(struct slot *slot)
{
	const struct heap_thread *heap = &slot->heap;

	if (!heap->batch || heap->lacks_samples ||
	    heap->live > heap->reviewed.growth + heap->reviewed.growth / 16 + budget_notable_growth(is_at_peak(heap)))
		review(slot);
}
