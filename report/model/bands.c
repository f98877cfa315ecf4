#include "model/bands.h"

#include "base/alloc.h"
#include "model/groups.h"
#include "model/internal.h"

/* A site is worth fixing if it does this often, in many of its allocations, and for some share of the program's. */
enum { LEAST_TEMPORARIES = 1000, LEAST_SMALL_REALLOCS = 100 };
static constexpr double LEAST_SHARE_OF_SITE = 0.5;
static constexpr double LEAST_SHARE_OF_RUN = 0.01;

static double *sum_groups(const struct groups *groups, enum metric metric)
{
	double *sums = xcalloc(groups->examples.count, sizeof(*sums));

	for (size_t i = 0; i < groups->profile->samples.count; i++)
		if (groups->of_sample[i] != NONE)
			sums[groups->of_sample[i]] += (double)groups->profile->cost[metric][i];
	return sums;
}

static void add_fate(struct bands *bands, const char *label, enum metric metric, uint64_t cost)
{
	struct band band = { .label = label, .id = bands->rows.count + 1, .stack = NONE };

	band.cost[metric] = cost;
	if (cost)
		vec_push(&bands->rows, band);
}

/* A block's fate is no property of its sample, but has columns of its own. */
static struct bands *fates(const struct profile *profile, enum metric metric)
{
	struct bands *bands = xcalloc(1, sizeof(*bands));
	const uint64_t *total = profile->total;

	if (metric == METRIC_BYTES) {
		for (size_t fate = 0; fate < FATE_COUNT; fate++)
			add_fate(bands, fate_names[fate], metric, total[METRIC_TEMPORARY + fate]);
	} else {
		add_fate(bands, "temporary", metric, total[METRIC_TEMPORARY_ALLOCS]);
		add_fate(bands, "freed later", metric,
			 less(total[metric], total[METRIC_TEMPORARY_ALLOCS] + profile->never_died_blocks));
		add_fate(bands, "never freed", metric, profile->never_died_blocks);
	}
	return bands;
}

static int compare_bands(const void *left, const void *right, void *metric)
{
	const struct band *a = left, *b = right;
	int order = COMPARE(b->cost[*(enum metric *)metric], a->cost[*(enum metric *)metric]);

	return order ? order : COMPARE(a->id, b->id);
}

static void keep_largest(struct bands *bands, enum metric metric, size_t limit)
{
	struct band other = { .label = "OTHER", .stack = NONE, .other = true };
	size_t kept = 0;

	if (bands->rows.count)
		qsort_r(bands->rows.items, bands->rows.count, sizeof(other), compare_bands, &metric);
	vec_each(band, &bands->rows) {
		if (band->cost[metric] && (!limit || kept < limit))
			kept++;
		else
			for (enum metric each = 0; each < METRIC_COUNT; each++)
				other.cost[each] += band->cost[each];
	}
	bands->rows.count = kept;
	if (other.cost[metric])
		vec_push(&bands->rows, other);
}

static struct bands *roots(const struct profile *profile, enum metric metric, size_t limit)
{
	struct bands *bands = xcalloc(1, sizeof(*bands));
	struct map rows = {};

	vec_each(holding, &profile->holdings) {
		uint32_t row = map_intern(&rows, holding->root, bands->rows.count);

		if (row == bands->rows.count)
			vec_push(&bands->rows, (struct band){ .label = holding->label, .id = row + 1, .stack = NONE });

		uint64_t *cost = bands->rows.items[row].cost;

		cost[METRIC_LIVE] += holding->bytes;
		cost[METRIC_LIVE_BLOCKS] += holding->blocks;
		cost[METRIC_LOST] += holding->lost ? holding->bytes : 0;
		cost[METRIC_LOST_BLOCKS] += holding->lost ? holding->blocks : 0;
	}
	map_free(&rows);
	keep_largest(bands, metric, limit);
	return bands;
}

struct bands *bands_build(const struct profile *profile, enum by by, enum metric metric, size_t limit)
{
	if (by == BY_RETAINER)
		return roots(profile, metric, limit);
	if (by == BY_AGE && (metric == METRIC_BYTES || metric == METRIC_ALLOCS))
		return fates(profile, metric);

	struct groups groups = groups_make(profile, by, metric);
	double *sums = sum_groups(&groups, metric);
	struct bands *bands = groups_choose(&groups, sums, limit, true);

	free(sums);
	groups_free(&groups);
	return bands;
}

struct bands *bands_worth_fixing(const struct profile *profile, enum metric metric, size_t limit)
{
	struct groups groups = groups_make(profile, BY_SITE, metric);
	double *counts = sum_groups(&groups, metric), *allocations = sum_groups(&groups, METRIC_ALLOCS);
	double *bytes = sum_groups(&groups, METRIC_BYTES);

	for (size_t i = 0; i < groups.examples.count; i++) {
		bool often = counts[i] >= (metric == METRIC_SMALL_REALLOCS ? LEAST_SMALL_REALLOCS : LEAST_TEMPORARIES);
		bool matters = allocations[i] >= LEAST_SHARE_OF_RUN * (double)profile->total[METRIC_ALLOCS] ||
			       bytes[i] >= LEAST_SHARE_OF_RUN * (double)profile->total[METRIC_BYTES];

		if (!often || !matters || counts[i] < LEAST_SHARE_OF_SITE * allocations[i])
			counts[i] = 0;
	}

	struct bands *bands = groups_choose(&groups, counts, limit, false);

	free(counts);
	free(allocations);
	free(bytes);
	groups_free(&groups);
	return bands;
}

void bands_destroy(struct bands *bands)
{
	if (!bands)
		return;
	vec_free(&bands->rows);
	interner_free(&bands->labels);
	free(bands);
}
