#include "record/level.h"

#include "os/lock.h"
#include "record/sampler.h"

#include <sys/param.h>

#define DOUBT 36.0 /* six standard deviations, squared */

static struct shared {
	struct lock lock;
	struct level whole;
} __attribute__((aligned(ARCH_CACHE_LINE))) shared;

static void add(struct level *sum, const struct level *change)
{
	sum->exact += change->exact;
	sum->exact_footprint += change->exact_footprint;
	sum->other_footprint += change->other_footprint;
	sum->sampled += change->sampled;
	sum->sampled_footprint += change->sampled_footprint;
	sum->followed_blocks += change->followed_blocks;
	sum->variance += change->variance;
}

/* Samples that exceed the sum know their own variance. For those that are missing we must assume the widest gap. */
static bool samples_contradict(const struct level *level)
{
	double excess = (double)(level->sampled_footprint - level->other_footprint);
	double variance = excess > 0 ? level->variance : (double)level->other_footprint * SAMPLER_LONGEST_GAP;

	return excess * excess > DOUBT * MAX(variance, (double)SAMPLER_LONGEST_GAP * 1024);
}

bool level_report(struct level *change, struct level *whole)
{
	if (!lock_take(&shared.lock))
		return false;
	add(&shared.whole, change);
	if (samples_contradict(&shared.whole))
		shared.whole.other_footprint = shared.whole.sampled_footprint;
	*whole = shared.whole;
	lock_release(&shared.lock);
	*change = (struct level){ 0 };
	return true;
}

struct level level_with(const struct level *change)
{
	struct level whole = shared.whole;

	add(&whole, change);
	return whole;
}

int64_t level_bytes(const struct level *level)
{
	if (level->other_footprint <= 0)
		return MAX(level->exact, 0);

	/* With no sample alive, the exact blocks are the best guide that we have. */
	double ratio = 1;

	if (level->sampled_footprint > 0)
		ratio = (double)level->sampled / (double)level->sampled_footprint;
	else if (level->exact_footprint > 0)
		ratio = (double)level->exact / (double)level->exact_footprint;
	return MAX(level->exact + (int64_t)((double)level->other_footprint * MIN(MAX(ratio, 0), 1)), 0);
}

int64_t level_footprint(const struct level *level)
{
	return MAX(level->exact_footprint + MAX(level->other_footprint, 0), 0);
}

void level_forget(void)
{
	shared = (struct shared){ 0 };
}
