#include "model/history.h"

#include <math.h>

#include "base/alloc.h"
#include "model/groups.h"
#include "model/internal.h"

enum {
	GROWTH_PERIODS = 8,
	GROWTH_CANDIDATES = 1000, /* so many of those that grew most are looked at closely */
};

bool history_is_true_peak(const struct profile *profile, size_t moment)
{
	return profile->history->has_true_peak && moment == profile->peak_moment;
}

/* For each key of a sample (null: each sample), the sum over moments of its bytes times the moment's weight. */
static double *weigh(const struct profile *profile, const uint32_t *keys, size_t key_count, const double *weights)
{
	const struct history *history = profile->history;
	size_t count = profile->moments.count;
	double (*from)[2] = xcalloc(count + 1, sizeof(*from)); /* what a step counts for, by moment and `sampled` */
	double *sums = xcalloc(key_count, sizeof(*sums));

	for (size_t i = count; i-- > 0;) {
		double weight = history_is_true_peak(profile, i) ? 0 : weights[i];

		from[i][false] = from[i + 1][false] + weight;
		from[i][true] = from[i + 1][true] + weight * history->scale[i];
	}
	vec_each(step, &history->steps) {
		uint32_t key = keys ? keys[step->sample] : step->sample;

		if (key != NONE)
			sums[key] += (double)step->bytes * from[step->moment][step->sampled];
	}
	for (size_t i = 0; history->has_true_peak && i < profile->samples.count; i++)
		if (!keys || keys[i] != NONE)
			sums[keys ? keys[i] : i] +=
				(double)profile->cost[METRIC_PEAK][i] * weights[profile->peak_moment];
	free(from);
	return sums;
}

uint64_t *history_costs(const struct profile *profile, size_t moment)
{
	double *weights = xcalloc(profile->moments.count, sizeof(*weights));
	uint64_t *costs = xcalloc(profile->samples.count, sizeof(*costs));

	weights[moment] = 1;

	double *sums = weigh(profile, nullptr, profile->samples.count, weights);

	for (size_t i = 0; i < profile->samples.count; i++)
		costs[i] = whole(sums[i]);
	free(sums);
	free(weights);
	return costs;
}

static uint64_t *trace(const struct profile *profile, const uint32_t *sample_bands, size_t band_count)
{
	const struct history *history = profile->history;
	size_t count = profile->moments.count;
	uint64_t *values = xcalloc(band_count * count, sizeof(*values));
	uint64_t *sampled = xcalloc(band_count * count, sizeof(*sampled));

	vec_each(step, &history->steps)
		if (sample_bands[step->sample] != NONE)
			(step->sampled ? sampled : values)[sample_bands[step->sample] * count + step->moment] +=
				step->bytes;
	for (size_t band = 0; band < band_count; band++) {
		double exact = 0, estimate = 0;

		for (size_t i = 0, at = band * count; i < count; i++, at++) {
			exact += (double)(int64_t)values[at];
			estimate += (double)(int64_t)sampled[at];
			values[at] = history_is_true_peak(profile, i) ? 0 : whole(exact + estimate * history->scale[i]);
		}
	}
	for (size_t i = 0; history->has_true_peak && i < profile->samples.count; i++)
		if (sample_bands[i] != NONE)
			values[sample_bands[i] * count + profile->peak_moment] += profile->cost[METRIC_PEAK][i];
	free(sampled);
	return values;
}

/* Weights for the area under a curve. The peak and the end also count by themselves, however brief. */
static double *area_weights(const struct profile *profile)
{
	const struct moment *moments = profile->moments.items;
	size_t last = profile->moments.count - 1;
	double *weights = xcalloc(last + 1, sizeof(*weights));
	double duration = (double)(moments[last].time_ns - moments[0].time_ns) + 1;

	for (size_t i = 0; i <= last; i++)
		weights[i] = (double)(moments[i < last ? i + 1 : i].time_ns - moments[i ? i - 1 : i].time_ns) / 2;
	weights[profile->peak_moment] += duration / 4;
	weights[last] += duration / 20;
	for (size_t i = 0; i <= last; i++)
		weights[i] = ceil(weights[i]);
	return weights;
}

/* Retainers are known at the last moment alone. */
static struct series *retainer_series(const struct profile *profile, size_t limit)
{
	struct series *series = xcalloc(1, sizeof(*series));
	uint32_t *one_band = xcalloc(profile->samples.count, sizeof(*one_band));
	uint64_t *heap = trace(profile, one_band, 1);
	size_t count = profile->moments.count;

	series->bands = bands_build(profile, BY_RETAINER, METRIC_LIVE, limit);
	vec_push(&series->bands->rows, (struct band){ .label = "(before exit)", .id = NONE, .stack = NONE });

	size_t last_band = series->bands->rows.count - 1;

	series->values = xcalloc((last_band + 1) * count, sizeof(*series->values));
	for (size_t band = 0; band < last_band; band++)
		series->values[band * count + count - 1] = series->bands->rows.items[band].cost[METRIC_LIVE];
	for (size_t i = 0; i + 1 < count; i++)
		series->values[last_band * count + i] = heap[i];
	free(heap);
	free(one_band);
	return series;
}

/* Sums of steps that cancel leave crumbs of rounding, which must not become bands. */
static void drop_crumbs(double *scores, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (scores[i] < 0.5)
			scores[i] = 0;
}

struct series *series_build(const struct profile *profile, enum by by, size_t limit)
{
	if (by == BY_RETAINER)
		return retainer_series(profile, limit);

	struct series *series = xcalloc(1, sizeof(*series));
	struct groups groups = groups_make(profile, by, query_level(&profile->query));
	double *weights = area_weights(profile);
	double *areas = weigh(profile, groups.of_sample, groups.examples.count, weights);

	drop_crumbs(areas, groups.examples.count);
	series->bands = groups_choose(&groups, areas, limit, true);
	series->values = trace(profile, groups.of_sample, series->bands->rows.count);
	free(areas);
	free(weights);
	groups_free(&groups);
	return series;
}

void series_destroy(struct series *series)
{
	if (!series)
		return;
	bands_destroy(series->bands);
	free(series->values);
	free(series);
}

/* A program that frees everything on its way out has grown all the same, so its last fall is left out. */
static size_t last_moment_of_growth(const struct profile *profile)
{
	const struct moment *moments = profile->moments.items;
	size_t last = profile->moments.count - 1;

	if (profile->query.has_to || profile->run.running)
		return last;
	while (last > 1 &&
	       moments[last].heap + moments[last].mapped <= moments[last - 1].heap + moments[last - 1].mapped)
		last--;
	return last > 1 ? last : profile->moments.count - 1;
}

/* The window is cut into periods. Steadiness is how evenly the growth is spread over them, less for any falls. */
static double steadiness(const struct profile *profile, const uint64_t *values, size_t last)
{
	const struct moment *moments = profile->moments.items;
	size_t periods = last < GROWTH_PERIODS ? last : GROWTH_PERIODS, at = 0;
	double growth = (double)values[last] - (double)values[0], before = (double)values[0], travel = 0, even = 0;
	double duration = (double)(moments[last].time_ns - moments[0].time_ns);

	if (periods < 2 || !(growth > 0))
		return 0;
	for (size_t period = 1; period <= periods; period++) {
		double end = duration * (double)period / (double)periods;

		while (at < last &&
		       (period == periods || (double)(moments[at + 1].time_ns - moments[0].time_ns) <= end))
			at++;

		double rise = (double)values[at] - before;

		travel += fabs(rise);
		/* Half the mean rise is enough for a period to count in full. */
		even += fmin(fmax(rise, 0) / (growth / (double)periods / 2), 1);
		before = (double)values[at];
	}
	return fmax(even - 1, 0) / (double)(periods - 1) * growth / travel;
}

struct candidate {
	struct band band;
	struct growth growth;
};

static double growth_score(const struct growth *growth)
{
	/* Something is added so that single steps are still in order of their size. */
	return (double)less(growth->after, growth->before) * (growth->steadiness + 0.01);
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = COMPARE(growth_score(&b->growth), growth_score(&a->growth));

	return order ? order : COMPARE(a->band.id, b->band.id);
}

static void rank_growths(const struct profile *profile, struct growths *growths, const uint64_t *values, size_t last,
			 size_t limit)
{
	size_t count = growths->bands->rows.count;
	struct candidate *candidates = xcalloc(count, sizeof(*candidates));

	for (size_t i = 0; i < count; i++) {
		const uint64_t *curve = values + i * profile->moments.count;

		candidates[i] = (struct candidate){ growths->bands->rows.items[i],
						    { curve[0], curve[last], steadiness(profile, curve, last) } };
	}
	qsort(candidates, count, sizeof(*candidates), compare_candidates);
	growths->bands->rows.count = limit ? smaller(count, limit) : count;
	growths->rows = xcalloc(count, sizeof(*growths->rows));
	for (size_t i = 0; i < count; i++) {
		growths->bands->rows.items[i] = candidates[i].band;
		growths->rows[i] = candidates[i].growth;
	}
	free(candidates);
}

struct growths *growths_build(const struct profile *profile, enum by by, size_t limit)
{
	struct growths *growths = xcalloc(1, sizeof(*growths));
	struct groups groups = groups_make(profile, by == BY_RETAINER ? BY_STACK : by, query_level(&profile->query));
	double *weights = xcalloc(profile->moments.count, sizeof(*weights));
	size_t last = last_moment_of_growth(profile);

	weights[0] -= 1;
	weights[last] += 1;

	double *gains = weigh(profile, groups.of_sample, groups.examples.count, weights);

	drop_crumbs(gains, groups.examples.count);
	growths->bands = groups_choose(&groups, gains, limit ? larger(limit, GROWTH_CANDIDATES) : 0, false);
	growths->from_ns = profile->moments.items[0].time_ns;
	growths->to_ns = profile->moments.items[last].time_ns;

	uint64_t *values = trace(profile, groups.of_sample, growths->bands->rows.count);

	rank_growths(profile, growths, values, last, limit);
	free(values);
	free(gains);
	free(weights);
	groups_free(&groups);
	return growths;
}

void growths_destroy(struct growths *growths)
{
	if (!growths)
		return;
	bands_destroy(growths->bands);
	free(growths->rows);
	free(growths);
}
