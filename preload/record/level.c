#include "record/level.h"

#include "os/lock.h"
#include "record/sampler.h"

#include <sys/param.h>

#define DOUBT 36.0	      /* six standard deviations, squared, as we look very often */
#define LAST_DOUBT 9.0	      /* for one look */
#define WORTH_OF_A_GUESS 32.0 /* in samples */
#define WIDEST_ROUNDING 5.0   /* size classes waste one part in so many */

static struct shared {
	struct lock lock;
	struct level whole;
	bool forked, ending;
} __attribute__((aligned(ARCH_CACHE_LINE))) shared;

static uint32_t most_fixed_slack;

void level_start(uint32_t fixed_slack)
{
	most_fixed_slack = fixed_slack;
}

/* The blocks that stayed may be far smaller than those that came and went, whose slack then cannot be theirs. */
void level_add_others(struct level *level, int64_t blocks, int64_t footprint, double slack)
{
	if (blocks > 0) {
		double most = MAX(most_fixed_slack, (double)footprint / (double)blocks / WIDEST_ROUNDING);
		double share = (double)blocks / (double)(MAX(level->other_blocks, 0) + blocks);

		level->likely_slack += share * (MIN(MAX(slack, 0), most) - level->likely_slack);
	}
	level->other_blocks += blocks;
	level->other_footprint += footprint;
}

static void add(struct level *sum, const struct level *change)
{
	level_add_others(sum, change->other_blocks, change->other_footprint, change->likely_slack);
	sum->exact += change->exact;
	sum->exact_footprint += change->exact_footprint;
	sum->sampled_blocks += change->sampled_blocks;
	sum->sampled += change->sampled;
	sum->sampled_footprint += change->sampled_footprint;
	sum->followed_blocks += change->followed_blocks;
	sum->variance += change->variance;
}

/* Samples that exceed the sum know their own variance, but fewer than DOUBT of them can never contradict it. A forked
 * child, whose sum may well be too low, asks instead how such samples would vary if the sum were right. */
static double variance_of_excess(const struct level *level)
{
	if (!shared.forked || level->sampled_footprint <= 0)
		return level->variance;

	double weight = level->variance / (double)level->sampled_footprint;

	return weight * ((double)MAX(level->other_footprint, 0) + weight);
}

/* For samples that are missing we must assume the widest gap. */
static bool samples_contradict(const struct level *level)
{
	double excess = (double)(level->sampled_footprint - level->other_footprint);
	double variance = excess > 0 ? variance_of_excess(level) : (double)level->other_footprint * SAMPLER_LONGEST_GAP;
	double doubt = shared.forked && shared.ending ? LAST_DOUBT : DOUBT;

	return excess * excess > doubt * MAX(variance, (double)SAMPLER_LONGEST_GAP * 1024);
}

bool level_report(struct level *change, struct level *whole)
{
	if (!lock_take(&shared.lock))
		return false;
	add(&shared.whole, change);
	if (samples_contradict(&shared.whole)) {
		shared.whole.other_footprint = shared.whole.sampled_footprint;
		shared.whole.other_blocks = shared.whole.sampled_blocks;
	}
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

static double mean_slack(const struct level *level)
{
	if (level->sampled_blocks <= 0 || level->variance <= 0)
		return level->likely_slack;

	/* As many samples of equal weight would tell as much. */
	double samples = (double)level->sampled_footprint * (double)level->sampled_footprint / level->variance;
	double sampled_slack = (double)(level->sampled_footprint - level->sampled) / (double)level->sampled_blocks;

	return (samples * sampled_slack + WORTH_OF_A_GUESS * level->likely_slack) / (samples + WORTH_OF_A_GUESS);
}

int64_t level_bytes(const struct level *level)
{
	int64_t slack = level->other_blocks > 0 ? (int64_t)((double)level->other_blocks * mean_slack(level)) : 0;

	return MAX(level->exact + MAX(level->other_footprint - slack, 0), 0);
}

int64_t level_footprint(const struct level *level)
{
	return MAX(level->exact_footprint + MAX(level->other_footprint, 0), 0);
}

void level_end(void)
{
	shared.ending = true;
}

void level_forget(void)
{
	shared = (struct shared){ .forked = true };
}
