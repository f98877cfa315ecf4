/* What the model's files share about a profile, and writers need not know. */
#ifndef PROF_INTERNAL_H
#define PROF_INTERNAL_H

#include "model/profile.h"

/* A step in one sample's live bytes. Steps of sampled rows are as recorded, and count `scale` times. */
struct step {
	uint32_t sample;
	uint16_t moment;
	bool sampled;
	int64_t bytes;
};

struct history {
	VEC(struct step) steps; /* in no order */
	double *scale;		/* by moment */
	bool has_true_peak;	/* profile.peak_moment is no census: its values are METRIC_PEAK */
};

/* Blocks of one sample, held through `parent`; or a root. A parent comes first. */
struct holding {
	uint32_t parent;
	uint32_t root;	 /* the holding at the top */
	uint32_t sample; /* NONE for a root, and for blocks that a filter left out */
	bool lost;
	const char *label; /* of a root */
	uint64_t bytes, blocks;
};

/* Each returns a clean text that lives as long as the profile. */
const char *profile_text(struct profile *profile, const char *text);
[[gnu::format(printf, 2, 3)]] const char *profile_format(struct profile *profile, const char *format, ...);

#define profile_warn(profile, ...) vec_push(&(profile)->warnings, profile_format(profile, __VA_ARGS__))
#define profile_note(profile, ...) vec_push(&(profile)->notes, profile_format(profile, __VA_ARGS__))

static inline bool profile_has(const struct profile *profile, enum metric metric)
{
	return profile->recorded & METRIC_BIT(metric);
}

/* Whether a function or a region, rather than a built-in centre or another thread, is there to take a wrapper's cost.
 */
static inline bool stack_has_caller(const struct profile *profile, uint32_t stack)
{
	return stack_centre(profile, profile->stacks.items[stack].parent)->kind <= CENTRE_REGION &&
	       !stack_centre(profile, stack)->starts_thread;
}

/* The variance of a cost once the metric has been scaled to its known total, from that of its samples. */
double scaled_variance(const struct profile *profile, enum metric metric, double variance);

/* Half the width of the 95% interval. */
uint64_t error_bound(const struct profile *profile, enum metric metric, double variance);

/* The nearest whole number that a cost can hold. */
static inline uint64_t whole(double value)
{
	return value > 0x1p62 ? 1ULL << 62 : value > 0 ? (uint64_t)(value + 0.5) : 0;
}

/* Subtraction that stops at zero. */
static inline uint64_t less(uint64_t value, uint64_t part)
{
	return value > part ? value - part : 0;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

#endif
