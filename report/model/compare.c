#include "model/compare.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "model/draft.h"
#include "model/flat.h"
#include "model/internal.h"
#include "model/matching.h"
#include "shared/layout.h"

/* A table has many rows, and a build must not fail by chance, so a change has to stand out by this much. */
static constexpr double SIGMAS = 3;

/* The same work takes more or less time in each run, whatever the sampling. Only repeated runs can show how much. */
static constexpr double USUAL_JITTER = 0.1;
static constexpr double FEWEST_DEGREES = 4;

/* While allocation is sampled, the heap's total rests on an estimate of the allocator's rounding. */
static constexpr double LEVEL_JITTER = 0.02;
static constexpr double LEAST_LEVEL_JITTER = 4096;

static double noise_squared(const struct profile *profile, enum metric metric, double variance)
{
	return SIGMAS * SIGMAS * scaled_variance(profile, metric, variance);
}

/* What one profile did not sample at all could have been as large as a sample or so. */
static double unseen_variance(const struct profile *profile, enum metric metric, uint64_t cost)
{
	double total = (double)profile->total[metric] + (double)profile->left_out[metric];

	return total > 0 ? profile->run_variance[metric] * fmin((double)cost / total, 0.5) : 0;
}

/* As a share of the cost. With enough runs, it is the 99% bound of Student's t test. */
static double time_jitter(const struct run *before, const struct run *after)
{
	double degrees = (double)before->repeats + after->repeats - 2;

	if (!before->repeats || !after->repeats || degrees < FEWEST_DEGREES)
		return USUAL_JITTER;

	double t = 2.58 + 4.9 / degrees + 12.8 / (degrees * degrees);

	return t * sqrt((before->scatter + after->scatter) / degrees * (1.0 / before->repeats + 1.0 / after->repeats));
}

struct change change_between(const struct profile *before, const struct profile *after, enum metric metric,
			     const uint64_t costs[2], const double variances[2])
{
	double of_before = costs[BEFORE] ? variances[BEFORE] : unseen_variance(before, metric, costs[AFTER]);
	double of_after = costs[AFTER] ? variances[AFTER] : unseen_variance(after, metric, costs[BEFORE]);
	double noise = sqrt(noise_squared(before, metric, of_before) + noise_squared(after, metric, of_after));

	if (metric_specs[metric].unit == UNIT_NS)
		noise = hypot(noise, (metric == METRIC_TIME ? time_jitter(&before->run, &after->run) : USUAL_JITTER) *
					     (double)larger(costs[BEFORE], costs[AFTER]));
	if ((metric == METRIC_LIVE || metric == METRIC_PEAK) &&
	    (before->estimated[METRIC_BYTES] || after->estimated[METRIC_BYTES]))
		noise = hypot(noise,
			      fmax(LEVEL_JITTER * (double)larger(costs[BEFORE], costs[AFTER]), LEAST_LEVEL_JITTER));
	if (metric == METRIC_TIME)
		noise = fmax(noise, SIGMAS * (double)larger(before->run.tick_ns, after->run.tick_ns));
	return (struct change){ costs[BEFORE], costs[AFTER], whole(noise) };
}

/* The costs of one name in both profiles. */
struct pair {
	struct centre_change row;
	double own_variance[METRIC_CHOICES][2], inherited_variance[METRIC_CHOICES][2];
	uint32_t number; /* before sorting */
	bool has_cost, wrapper;
};

/* By the number that matching.h gives. */
struct pairs {
	struct pair *items;
	size_t count;
};

static void add_row(struct pair *pair, const struct flat_row *row, int side)
{
	pair->has_cost = true;
	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++) {
		struct change *own = &pair->row.own[metric], *inherited = &pair->row.inherited[metric];

		*(side == AFTER ? &own->after : &own->before) += row->own[metric];
		*(side == AFTER ? &inherited->after : &inherited->before) += row->inherited[metric];
		pair->own_variance[metric][side] += row->own_variance[metric];
		pair->inherited_variance[metric][side] += row->inherited_variance[metric];
	}
}

static const struct centre *pool_centre(struct comparison *comparison, enum pool pool, const char *module)
{
	char *text = xasprintf(pool == POOL_ALL ? "[all of %s]" : "[unnamed in %s]", module);
	const char *name = arena_strdup(&comparison->arena, text);

	free(text);
	return arena_copy(&comparison->arena, &(struct centre){ .name = name, .full_name = name, .mangled = name },
			  sizeof(struct centre));
}

static void name_pairs(struct comparison *comparison, struct pairs *pairs, const struct matching *matching, int side)
{
	const struct profile *profile = side == BEFORE ? comparison->before : comparison->after;

	for (size_t i = 0; i < profile->centres.count; i++) {
		const struct centre *centre = &profile->centres.items[i];
		struct pair *pair = &pairs->items[matching->numbers[side][i]];
		enum pool pool = matching->pools[matching->numbers[side][i]];
		const char *module = centre_module(profile, centre)->name;

		if (!pool)
			pair->row.centre = centre;
		else if (pair->row.module != module)
			pair->row.centre = pool_centre(comparison, pool, module);
		pair->row.module = module;
		pair->wrapper |= centre->wrapper && !pool;
	}
}

/* Centres that count as one become one, so that a stack through several of them is inherited once. */
static struct frame *united_frames(const struct profile *profile, const uint32_t *numbers)
{
	struct frame *frames = xcalloc(profile->frames.count, sizeof(*frames));
	struct map firsts = {};

	for (size_t i = 0; i < profile->frames.count; i++) {
		uint32_t centre = profile->frames.items[i].centre;

		frames[i].centre = map_intern(&firsts, numbers[centre], centre);
	}
	map_free(&firsts);
	return frames;
}

/* A function that only one profile shows to be a wrapper is folded in both, or its cost would seem to have moved. */
static uint32_t *shared_sites(const struct pairs *pairs, const struct profile *profile, const uint32_t *numbers)
{
	uint32_t *by_sample = xcalloc(profile->samples.count, sizeof(*by_sample));
	bool *wrappers = xcalloc(profile->centres.count, sizeof(*wrappers));
	uint32_t *sites = xcalloc(profile->stacks.count, sizeof(*sites));

	for (size_t i = 0; i < profile->centres.count; i++)
		wrappers[i] = pairs->items[numbers[i]].wrapper;
	for (uint32_t i = ROOT + 1; i < profile->stacks.count; i++)
		sites[i] = wrappers[stack_frame(profile, i)->centre] && stack_has_caller(profile, i)
				   ? sites[profile->stacks.items[i].parent]
				   : i;
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];

		by_sample[i] = sample->measure == RAW_HEAP ? sites[sample->site] : sample->site;
	}
	free(sites);
	free(wrappers);
	return by_sample;
}

static void add_profile(struct comparison *comparison, struct pairs *pairs, const uint32_t *numbers, int side)
{
	const struct profile *profile = side == BEFORE ? comparison->before : comparison->after;
	struct profile refolded = *profile;

	comparison->sites[side] = shared_sites(pairs, profile, numbers);
	refolded.frames.items = united_frames(profile, numbers);
	refolded.samples.items = xcalloc(profile->samples.count, sizeof(struct sample));
	for (size_t i = 0; i < profile->samples.count; i++) {
		refolded.samples.items[i] = profile->samples.items[i];
		refolded.samples.items[i].site = comparison->sites[side][i];
	}

	struct flat *flat = flat_build(&refolded, FLAT_CENTRES, FLAT_EVERY_METRIC);

	vec_each(row, &flat->rows)
		add_row(&pairs->items[numbers[row->centre]], row, side);
	flat_destroy(flat);
	free(refolded.frames.items);
	free(refolded.samples.items);
}

static void judge(const struct comparison *comparison, enum metric metric, struct change *change,
		  const double variances[2])
{
	*change = change_between(comparison->before, comparison->after, metric,
				 (uint64_t[]){ change->before, change->after }, variances);
}

static int compare_pairs(const void *left, const void *right, void *context)
{
	const struct pair *a = left, *b = right;
	enum metric metric = *(enum metric *)context;
	struct change of_a = a->row.own[metric], of_b = b->row.own[metric];

	if (change_is_real(of_a) != change_is_real(of_b))
		return change_is_real(of_a) ? -1 : 1;
	if (change_size(of_a) != change_size(of_b))
		return COMPARE(change_size(of_b), change_size(of_a));
	return COMPARE(a->number, b->number);
}

static void renumber(uint32_t *numbers, size_t count, const uint32_t *places)
{
	for (size_t i = 0; i < count; i++)
		numbers[i] = places[numbers[i]];
}

static void order_rows(struct comparison *comparison, struct pairs *pairs)
{
	enum metric order = comparison->after->query.metric;
	uint32_t *places = xcalloc(pairs->count, sizeof(*places));

	vec_each(pair, pairs) {
		for (enum metric metric = 0; metric < METRIC_CHOICES; metric++) {
			judge(comparison, metric, &pair->row.own[metric], pair->own_variance[metric]);
			judge(comparison, metric, &pair->row.inherited[metric], pair->inherited_variance[metric]);
		}
	}
	if (pairs->count)
		qsort_r(pairs->items, pairs->count, sizeof(struct pair), compare_pairs, &order);
	vec_each(pair, pairs) {
		places[pair->number] = pair->has_cost ? comparison->rows.count : NONE;
		if (pair->has_cost)
			vec_push(&comparison->rows, pair->row);
	}
	renumber(comparison->before_rows, comparison->before->centres.count, places);
	renumber(comparison->after_rows, comparison->after->centres.count, places);
	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++) {
		comparison->total[metric] = comparison->rows.items[places[ROOT]].inherited[metric];
		comparison->total[metric].before = comparison->before->total[metric];
		comparison->total[metric].after = comparison->after->total[metric];
	}
	free(places);
}

struct comparison *comparison_build(const struct profile *before, const struct profile *after)
{
	struct comparison *comparison = xcalloc(1, sizeof(*comparison));
	struct matching matching = matching_build(before, after);
	struct pairs pairs = {};

	comparison->before = before;
	comparison->after = after;
	comparison->before_rows = matching.numbers[BEFORE];
	comparison->after_rows = matching.numbers[AFTER];
	pairs.items = xcalloc(matching.count, sizeof(*pairs.items));
	for (; pairs.count < matching.count; pairs.count++)
		pairs.items[pairs.count] = (struct pair){ .number = pairs.count, .has_cost = pairs.count == ROOT };
	name_pairs(comparison, &pairs, &matching, BEFORE);
	name_pairs(comparison, &pairs, &matching, AFTER);
	add_profile(comparison, &pairs, comparison->before_rows, BEFORE);
	add_profile(comparison, &pairs, comparison->after_rows, AFTER);
	order_rows(comparison, &pairs);
	free(matching.pools);
	free(pairs.items);
	return comparison;
}

void comparison_destroy(struct comparison *comparison)
{
	if (!comparison)
		return;
	vec_free(&comparison->rows);
	arena_free(&comparison->arena);
	free(comparison->before_rows);
	free(comparison->after_rows);
	free(comparison->sites[BEFORE]);
	free(comparison->sites[AFTER]);
	free(comparison);
}

static uint32_t *add_stacks(struct draft *draft, const struct profile *profile, const uint32_t *rows, uint32_t metrics)
{
	bool *needed = xcalloc(profile->stacks.count, sizeof(*needed));

	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		for (size_t i = 0; metrics & profile->recorded & METRIC_BIT(metric) && i < profile->samples.count; i++)
			needed[profile->samples.items[i].stack] |= profile->cost[metric][i] > 0;

	uint32_t *nodes = draft_add_stacks(draft, profile, needed, (struct draft_rules){ .centres = rows });

	free(needed);
	return nodes;
}

/* By node: where each sample's stack ends or, given `sites`, at its site. Adds to the noise that both sides share. */
static uint64_t *sum_costs(size_t count, const struct profile *profile, const uint32_t *nodes, const uint32_t *sites,
			   enum metric metric, double **noise)
{
	const float *variance = metric < METRIC_CHOICES ? profile->variance[metric] : nullptr;
	uint64_t *sums = xcalloc(count, sizeof(*sums));

	if (variance && !noise[metric])
		noise[metric] = xcalloc(count, sizeof(double));
	for (size_t i = 0; i < profile->samples.count; i++) {
		uint32_t node = nodes[sites ? sites[i] : profile->samples.items[i].stack];

		sums[node] += profile->cost[metric][i];
		if (variance && profile->cost[metric][i])
			noise[metric][node] += SIGMAS * SIGMAS * variance[i];
	}
	return sums;
}

static void add_costs(const struct comparison *comparison, const struct tree_pair *pair, int side, size_t count,
		      const uint32_t *nodes, enum metric metric)
{
	const struct profile *profile = side == BEFORE ? comparison->before : comparison->after;
	struct tree *tree = side == BEFORE ? pair->before : pair->after;

	tree->own[metric] = sum_costs(count, profile, nodes, nullptr, metric, pair->after->own_variance);
	tree->at_site[metric] =
		sum_costs(count, profile, nodes, comparison->sites[side], metric, pair->after->site_variance);
}

struct tree_pair comparison_trees(const struct comparison *comparison, uint32_t metrics)
{
	struct tree_pair pair = { .before = xcalloc(1, sizeof(struct tree)), .after = xcalloc(1, sizeof(struct tree)) };
	struct draft draft = draft_start();

	metrics |= METRIC_BIT(comparison->after->query.metric);
	draft.nodes.items[ROOT].centre = comparison->after_rows[ROOT];

	uint32_t *before_nodes = add_stacks(&draft, comparison->before, comparison->before_rows, metrics);
	uint32_t *after_nodes = add_stacks(&draft, comparison->after, comparison->after_rows, metrics);

	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if (!(metrics & METRIC_BIT(metric)))
			continue;
		add_costs(comparison, &pair, BEFORE, draft.nodes.count, before_nodes, metric);
		add_costs(comparison, &pair, AFTER, draft.nodes.count, after_nodes, metric);
	}
	draft_finish(&draft, (struct tree *[]){ pair.after, pair.before }, 2, comparison->after->query.metric);
	memcpy(pair.noise_squared, pair.after->own_variance, sizeof(pair.noise_squared));
	memcpy(pair.site_noise_squared, pair.after->site_variance, sizeof(pair.site_noise_squared));
	draft_free(&draft);
	free(before_nodes);
	free(after_nodes);
	return pair;
}
