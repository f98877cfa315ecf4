#include "record/level.h"

#include "os/lock.h"
#include "record/sampler.h"

#include <sys/param.h>

static constexpr double DOUBT = 36.0;	       /* six standard deviations, squared, as we look very often */
static constexpr double WIDEST_ROUNDING = 5.0; /* size classes waste one part in so many */

enum { WORTH_OF_A_GUESS = 8, WORTH_OF_UNWEIGHTED = 64, ENOUGH_SAMPLES = 128 }; /* all in samples */
enum {
	GLIBC_SLACK = 32, /* its smallest chunk */
	USUAL_SLACK = GLIBC_SLACK / 2,
	ALIGNMENT_SLACK = 8,
	SMALL_ERROR = 16 << 10,
	DOUBT_PER_FREE = 3,
};

static struct shared {
	struct lock lock;
	struct level whole;
} __attribute__((aligned(ARCH_CACHE_LINE))) shared;

static bool has_classes;

void level_start(bool glibc)
{
	has_classes = !glibc;
}

/* Sums of samples can cancel to nearly nothing, and the program may trap on underflow or overflow. */
static double plausible(double slack)
{
	return slack < 1e-6 ? 0 : MIN(slack, 2.0 * SAMPLER_LONGEST_GAP);
}

static double improve(double guess, double worth_of_guess, double sampled, double samples)
{
	return plausible((worth_of_guess * guess + samples * plausible(sampled)) / (worth_of_guess + samples));
}

/* A block that goes leaves its slack in the mean of those that stay, and a large one may leave much. */
static void lose_sureness(struct level *level, int64_t freed, int64_t footprint)
{
	if (footprint < 0 && level->sure_blocks && level->other_footprint > 0)
		freed = MAX(freed, -footprint / MAX(level->other_footprint / MAX(level->other_blocks, 1), 1));
	level->sure_blocks = MAX(level->sure_blocks - DOUBT_PER_FREE * freed, 0);
}

/* The blocks that stayed may be far smaller than any that came and went, whose slack then cannot be theirs. */
void level_add_others(struct level *level, int64_t made, int64_t freed, int64_t footprint, double slack)
{
	int64_t blocks = made - freed;

	if (freed) {
		lose_sureness(level, freed, footprint);
	} else if (made > 0) {
		level->sure_slack = improve(level->sure_slack, (double)level->sure_blocks, slack, (double)made);
		level->sure_blocks += made;
	}
	if (blocks > 0) {
		double earlier = (double)MAX(level->other_blocks, 0);
		double rounding = (double)footprint / (double)blocks / WIDEST_ROUNDING;
		double most = freed ? MAX(has_classes ? ALIGNMENT_SLACK : GLIBC_SLACK, rounding) : slack;

		level->likely_slack = improve(level->likely_slack, earlier, MIN(slack, most), (double)blocks);
		level->likely_footprint =
			plausible((level->likely_footprint * earlier + (double)footprint) / (earlier + (double)blocks));
	}
	level->other_blocks += blocks;
	level->other_frees += freed;
	level->other_footprint += footprint;
}

void level_add_sample(struct level *level, int64_t sign, size_t size, size_t footprint, uint32_t weight)
{
	int64_t weighted = (int64_t)footprint * weight;
	double slack = (double)footprint - (double)size, share = (double)sign / (double)MAX(footprint, 1);

	level_add_others(level, sign > 0, sign < 0, sign * (int64_t)footprint, slack);
	level->samples += sign;
	level->unweighted_blocks += share;
	level->unweighted_slack += share * slack;
	level->sampled_blocks += sign * weight;
	level->sampled += sign * (int64_t)size * weight;
	level->sampled_footprint += sign * weighted;
	level->variance += (double)sign * (double)weighted * (double)weighted;
}

void level_add(struct level *sum, const struct level *change)
{
	level_add_others(sum, change->other_blocks + change->other_frees, change->other_frees, change->other_footprint,
			 change->likely_slack);
	sum->samples += change->samples;
	sum->unweighted_blocks += change->unweighted_blocks;
	sum->unweighted_slack += change->unweighted_slack;
	sum->exact += change->exact;
	sum->exact_footprint += change->exact_footprint;
	sum->sampled_blocks += change->sampled_blocks;
	sum->sampled += change->sampled;
	sum->sampled_footprint += change->sampled_footprint;
	sum->followed_blocks += change->followed_blocks;
	sum->variance += change->variance;
}

/* Samples that exceed the sum know their own variance. For those that are missing we must assume the widest gap. */
static bool samples_contradict(const struct level *level, int64_t most_hidden)
{
	int64_t difference = level->sampled_footprint - level->other_footprint;
	double excess = (double)(difference - MAX(MIN(difference, most_hidden), -most_hidden));
	double variance = excess > 0 ? level->variance : (double)level->other_footprint * SAMPLER_LONGEST_GAP;

	return excess * excess > DOUBT * MAX(variance, (double)SAMPLER_LONGEST_GAP * 1024);
}

/* As many samples of equal weight would tell as much. */
static double worth_of_samples(const struct level *level)
{
	double footprint = (double)level->sampled_footprint;

	return level->variance >= 1 ? MIN(footprint * footprint / level->variance, (double)MAX(level->samples, 0)) : 0;
}

static double mean_footprint(const struct level *level)
{
	return plausible((double)level->other_footprint / (double)MAX(level->other_blocks, 1));
}

/* Size classes waste a share of each block, so smaller blocks that have taken others' places have less slack, down
 * to what alignment alone leaves. */
static double guessed_slack(const struct level *level)
{
	double now = mean_footprint(level), slack = level->likely_slack;

	if (!has_classes || now >= level->likely_footprint)
		return slack;
	return MAX(slack * now / level->likely_footprint, MIN(slack, ALIGNMENT_SLACK));
}

static double estimated_slack(const struct level *level)
{
	if (level->samples <= 0 || level->sampled_blocks <= 0 || level->unweighted_blocks < 0.25 / SAMPLER_LONGEST_GAP)
		return guessed_slack(level);

	double unweighted = level->unweighted_slack / level->unweighted_blocks;
	double weighted = (double)(level->sampled_footprint - level->sampled) / (double)level->sampled_blocks;

	return improve(improve(guessed_slack(level), WORTH_OF_A_GUESS, unweighted, (double)level->samples),
		       WORTH_OF_UNWEIGHTED, weighted, worth_of_samples(level));
}

bool level_report(struct level *change, int64_t most_hidden, struct level *whole)
{
	if (!lock_take(&shared.lock))
		return false;
	if (change->other_blocks < 0 && shared.whole.samples > WORTH_OF_UNWEIGHTED) { /* what they told outlives them */
		shared.whole.likely_slack = estimated_slack(&shared.whole);
		shared.whole.likely_footprint = mean_footprint(&shared.whole);
	}
	level_add(&shared.whole, change);
	if (samples_contradict(&shared.whole, most_hidden)) {
		shared.whole.other_footprint = shared.whole.sampled_footprint;
		shared.whole.other_blocks = shared.whole.sampled_blocks;
	}
	*whole = shared.whole;
	*change = (struct level){};
	lock_release(&shared.lock);
	return true;
}

struct level level_with(const struct level *change)
{
	struct level whole = shared.whole;

	level_add(&whole, change);
	return whole;
}

bool level_lacks_samples(const struct level *level)
{
	int64_t unsure = level->other_blocks - level->sure_blocks;

	if (unsure <= 0)
		return false;

	int64_t doubtful = unsure * (has_classes ? level->other_footprint / level->other_blocks : USUAL_SLACK);

	return doubtful > MAX(level_footprint(level) / 16, SMALL_ERROR) && worth_of_samples(level) < ENOUGH_SAMPLES;
}

/* The fewer blocks are unsure, the less can be wrong with what we know of the sure ones, and the less samples add. */
static double mean_slack(const struct level *level)
{
	double unsure = (double)(level->other_blocks - level->sure_blocks) / (double)level->other_blocks;

	if (unsure <= 0)
		return level->sure_slack;

	double estimate = estimated_slack(level);
	double worth = (double)MIN(MAX(level->samples, 0), WORTH_OF_UNWEIGHTED) + worth_of_samples(level);

	return improve(improve(level->sure_slack, 1 - unsure, estimate, unsure), WORTH_OF_A_GUESS, estimate,
		       worth * unsure * unsure);
}

int64_t level_bytes(const struct level *level)
{
	double slack = level->other_blocks > 0 ? (double)level->other_blocks * mean_slack(level) : 0;

	return MAX(level->exact + (int64_t)MAX((double)level->other_footprint - slack, 0), 0);
}

int64_t level_footprint(const struct level *level)
{
	return MAX(level->exact_footprint + MAX(level->other_footprint, 0), 0);
}

int64_t level_forget(void)
{
	int64_t footprint = level_footprint(&shared.whole);

	shared = (struct shared){};
	return footprint;
}
