#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clean.h"
#include "model/internal.h"

static const double sigmas_for_95_percent = 1.96;

const char *profile_text(struct profile *profile, const char *text)
{
	char *clean = text_is_clean(text) ? nullptr : clean_text(text);
	const char *kept = intern_text(&profile->strings, clean ?: text);

	free(clean);
	return kept;
}

const char *profile_format(struct profile *profile, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);

	const char *kept = profile_text(profile, text);

	free(text);
	return kept;
}

/* The total is known, so a part's error is also the rest's: all of the samples together have none. */
double scaled_variance(const struct profile *profile, enum metric metric, double variance)
{
	double of_all = profile->run_variance[metric], rest = of_all > 0 ? 1 - variance / of_all : 0;

	/* Samples keep their variances as floats, whose sum is not quite `of_all`. */
	if (rest < 1e-4)
		return 0;

	/* While allocation is sampled, any stack may have had up to a sample's worth that was never seen. */
	double unseen =
		profile->run_sampled[metric] > 0 ? of_all / profile->run_sampled[metric] / sigmas_for_95_percent : 0;

	return fmax(variance, unseen * unseen) * rest;
}

uint64_t error_bound(const struct profile *profile, enum metric metric, double variance)
{
	return whole(sigmas_for_95_percent * sqrt(scaled_variance(profile, metric, variance)));
}

uint64_t profile_typical_error(const struct profile *profile, enum metric metric, double share)
{
	if (metric >= METRIC_CHOICES || !profile->total[metric])
		return 0;

	double kept =
		(double)profile->total[metric] / ((double)profile->total[metric] + (double)profile->left_out[metric]);

	return error_bound(profile, metric, profile->run_variance[metric] * share * kept);
}

bool profile_estimates_total(const struct profile *profile, enum metric metric)
{
	bool of_heap = metric == METRIC_LIVE || metric == METRIC_PEAK;

	return profile->estimated[metric] && (of_heap || profile->left_out[metric]);
}

char *source_label(const char *file, uint32_t line)
{
	if (!file)
		return nullptr;
	return line ? xasprintf("%s:%u", basename(file), line) : xstrdup(basename(file));
}

uint32_t *stacks_outermost(const struct profile *profile, const bool *centres)
{
	uint32_t *outermost = xcalloc(profile->stacks.count, sizeof(*outermost));

	for (uint32_t i = 0; i < profile->stacks.count; i++) {
		outermost[i] = i == ROOT ? NONE : outermost[profile->stacks.items[i].parent];
		if (outermost[i] == NONE && centres[stack_frame(profile, i)->centre])
			outermost[i] = i;
	}
	return outermost;
}

static void free_run(struct run *run)
{
	vec_free(&run->processes);
	vec_free(&run->programs);
	vec_free(&run->threads);
	vec_free(&run->thread_names);
	vec_free(&run->calls);
}

static void free_costs(struct profile *profile)
{
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		if (profile_has(profile, metric))
			free(profile->cost[metric]);
	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++)
		free(profile->variance[metric]);
	free(profile->zeros);
	if (profile->history) {
		vec_free(&profile->history->steps);
		free(profile->history->scale);
		free(profile->history);
	}
}

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	free_run(&profile->run);
	free_costs(profile);
	vec_free(&profile->modules);
	vec_free(&profile->centres);
	vec_free(&profile->frames);
	vec_free(&profile->stacks);
	vec_free(&profile->samples);
	vec_free(&profile->moments);
	vec_free(&profile->marks);
	vec_free(&profile->ticks);
	vec_free(&profile->warnings);
	vec_free(&profile->notes);
	vec_free(&profile->holdings);
	interner_free(&profile->strings);
	arena_free(&profile->arena);
	free(profile);
}
