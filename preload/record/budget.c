/* Note [The budget]
 * Costs come from a model rather than a clock, so a busy machine does not thin the profile. Everything is recorded
 * until half of what has been granted is spent. From then on the gap is the bytes so far over some number N, which
 * takes N samples each time the total grows by a factor of e. N is what a quarter of the balance buys, so the budget
 * lasts however long the run is. Accuracy outranks it: N has a floor, and the gap a ceiling. */
#include "record/budget.h"

#include "record/sampler.h"

#include <sys/param.h>

enum {
	FIRST_GRANT_NS = 3000000,
	CPU_SHARE = 200, /* one part in so many */

	SAMPLE_NS = 200,
	FRAME_NS = 15,
	RULE_NS = 1500,
	ROW_NS = 300,

	ALWAYS_EXACT = 4096,
	MOST_EXACT_BLOCKS = 32768, /* beyond these the filter lets too little by, and our memory would show */
	FEWEST_SAMPLES = 1000,
	FLOOR_NS = 600000, /* the floor is as many samples as this buys, if that is more */
	HEAP_SAMPLES = 1280,
	NARROWEST_HEAP_GAP = 512,
	NOTABLE_PEAK = 32 << 10,
	SHORTEST_GAP = 16,
};

static struct account {
	uint64_t earned_ns, spent_ns, samples, bytes;
	bool sampling;
} __attribute__((aligned(ARCH_CACHE_LINE))) account;

void budget_earn(uint64_t cpu_ns)
{
	ADD(account.earned_ns, cpu_ns / CPU_SHARE);
}

int64_t budget_notable_growth(bool at_peak)
{
	return at_peak ? NOTABLE_PEAK : SAMPLER_LONGEST_GAP;
}

/* After much churn the gap is too wide to resolve a heap that then grows, so growth is sampled by its own measure. */
static bool heap_deserves_samples(const struct spending *spending, const struct heap_state *heap, uint64_t spent,
				  uint64_t granted)
{
	if (heap->lacks_samples)
		return spent < 2 * granted;
	return spending->growth > (int64_t)(spending->bytes / 16) &&
	       heap->live >= budget_notable_growth(heap->at_peak) &&
	       spent < (heap->at_peak ? 2 * granted : granted / 4 * 3);
}

uint32_t budget_review(const struct spending *spending, const struct heap_state *heap)
{
	uint64_t cost = spending->samples * SAMPLE_NS + spending->frames * FRAME_NS + spending->rules * RULE_NS +
			spending->rows * ROW_NS;
	uint64_t spent = ADD(account.spent_ns, cost), granted = FIRST_GRANT_NS + LOAD(account.earned_ns);
	uint64_t samples = ADD(account.samples, spending->samples), bytes = ADD(account.bytes, spending->bytes);

	if (!LOAD(account.sampling)) {
		if (samples < ALWAYS_EXACT || (spent < granted / 2 && heap->followed_blocks < MOST_EXACT_BLOCKS))
			return 0;
		PUBLISH(account.sampling, true);
	}

	uint64_t affordable = MAX(spent < granted ? (granted - spent) / 4 : 0, FLOOR_NS) / (spent / samples + 1);
	uint64_t gap = bytes / MAX(affordable, FEWEST_SAMPLES), heap_gap = (uint64_t)MAX(heap->live, 0) / HEAP_SAMPLES;

	if (heap->followed_blocks > 2 * HEAP_SAMPLES)
		gap = MIN(MAX(gap, heap_gap), bytes / FEWEST_SAMPLES);
	if (heap_deserves_samples(spending, heap, spent, granted))
		gap = MIN(gap, MAX(heap_gap, NARROWEST_HEAP_GAP));
	return (uint32_t)MAX(MIN(gap, SAMPLER_LONGEST_GAP), SHORTEST_GAP);
}

void budget_forget(void)
{
	account = (struct account){};
}
