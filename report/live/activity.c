#include "live/activity.h"

#include "base/alloc.h"
#include "model/flat.h"

#include <string.h>

static const enum metric gauge_metrics[GAUGES] = { METRIC_TIME, METRIC_BYTES, METRIC_ALLOCS, METRIC_LIVE, METRIC_LIVE };

/* One profile being added to the rows, or taken from them. */
struct tally {
	struct activity *activity;
	const struct activity_view *view;
	const struct profile *profile;
	double weights[GAUGES];
	uint32_t *keys; /* by centre */
};

/* Centres are numbered anew in each profile, but functions are the symbolizer's. */
static uint32_t centre_key(struct activity *activity, const struct profile *profile, const struct centre *centre)
{
	uint32_t module = intern_id(&activity->names, centre_module(profile, centre)->name);
	uint32_t name = intern_id(&activity->names, centre->name);
	const uint32_t identity[] = { module, centre->function ? centre->function->id : NONE,
				      centre->function ? 0 : name };
	uint32_t key = intern_bytes(&activity->keys, identity, sizeof(identity));

	vec_extend(&activity->rows, (size_t)key + 1);
	activity->rows.items[key].key = key;
	activity->rows.items[key].name = interned_text(&activity->names, name);
	activity->rows.items[key].module = interned_text(&activity->names, module);
	return key;
}

static void add_cost(const struct tally *tally, uint32_t centre, enum gauge gauge, uint64_t cost)
{
	tally->activity->rows.items[tally->keys[centre]].gauges[gauge] += tally->weights[gauge] * (double)cost;
}

static void add_centres(const struct tally *tally)
{
	struct flat *flat = flat_build(tally->profile, FLAT_CENTRES, FLAT_EVERY_METRIC);

	vec_each(row, &flat->rows)
		for (enum gauge gauge = 0; gauge < GAUGES; gauge++)
			add_cost(tally, row->centre, gauge,
				 (tally->view->inherited ? row->inherited : row->own)[gauge_metrics[gauge]]);
	flat_destroy(flat);
}

static bool is_at(const struct tally *tally, uint32_t stack, const struct activity_row *row)
{
	return stack != NONE && tally->keys[stack_frame(tally->profile, stack)->centre] == row->key;
}

/* By stack: its outermost frame in the first centre of the trail, or NONE. */
static uint32_t *find_entries(const struct tally *tally)
{
	bool *first = xcalloc(tally->profile->centres.count, sizeof(*first));

	for (size_t i = 0; i < tally->profile->centres.count; i++)
		first[i] = tally->keys[i] == tally->view->trail.items[0].key;

	uint32_t *entries = stacks_outermost(tally->profile, first);

	free(first);
	return entries;
}

/* The caller of the trail's last centre, if the stack ends in the trail; or NONE. */
static uint32_t follow_trail(const struct tally *tally, uint32_t stack)
{
	vec_each(step, &tally->view->trail)
		stack = is_at(tally, stack, step) ? tally->profile->stacks.items[stack].parent : NONE;
	return stack;
}

static void add_callers(const struct tally *tally)
{
	const struct profile *profile = tally->profile;
	uint32_t *entries = find_entries(tally);

	for (enum gauge gauge = 0; gauge < GAUGES; gauge++) {
		enum metric metric = gauge_metrics[gauge];

		for (size_t i = 0; i < profile->samples.count; i++) {
			const struct sample *sample = &profile->samples.items[i];
			uint32_t own = metric_specs[metric].of_allocation ? sample->site : sample->stack;
			uint32_t caller = follow_trail(tally, tally->view->inherited ? entries[sample->stack] : own);

			if (caller != NONE)
				add_cost(tally, stack_frame(profile, caller)->centre, gauge, profile->cost[metric][i]);
		}
	}
	free(entries);
}

static void add_profile(struct activity *activity, const struct activity_view *view, const struct profile *profile,
			double sign)
{
	struct tally tally = { activity, view, profile, .keys = xcalloc(profile->centres.count, sizeof(uint32_t)) };

	for (enum gauge gauge = 0; gauge < GAUGES; gauge++) {
		tally.weights[gauge] = gauge == GAUGE_LIVE && sign < 0 ? 0 : sign;
		activity->totals[gauge] += tally.weights[gauge] * (double)profile->total[gauge_metrics[gauge]];
	}
	for (size_t i = 0; i < profile->centres.count; i++)
		tally.keys[i] = centre_key(activity, profile, &profile->centres.items[i]);
	if (view->trail.count)
		add_callers(&tally);
	else
		add_centres(&tally);
	free(tally.keys);
}

/* Estimates are rescaled at each reading, so a count can seem to fall. Returns whether there is anything to show. */
static bool make_rates(double gauges[GAUGES], double seconds)
{
	bool any = false;

	for (enum gauge gauge = 0; gauge < GAUGES; gauge++) {
		if (gauge != GAUGE_LIVE)
			gauges[gauge] /= seconds;
		if (gauge != GAUGE_GROWTH && gauges[gauge] < 0)
			gauges[gauge] = 0;
		any |= gauges[gauge] != 0;
	}
	return any;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct activity_row *a = left, *b = right;
	enum gauge first = *(const enum gauge *)context;
	int order = COMPARE(b->gauges[first], a->gauges[first]);

	for (enum gauge gauge = 0; gauge < GAUGES && !order; gauge++)
		order = COMPARE(b->gauges[gauge], a->gauges[gauge]);
	return order ?: strcmp(a->name, b->name);
}

void activity_measure(struct activity *activity, const struct activity_view *view, const struct profile *before,
		      const struct profile *now, double seconds)
{
	enum gauge order = view->order;
	size_t shown = 0;

	activity->rows.count = 0;
	memset(activity->totals, 0, sizeof(activity->totals));
	if (before)
		add_profile(activity, view, before, -1);
	add_profile(activity, view, now, 1);
	make_rates(activity->totals, seconds);
	vec_each(row, &activity->rows)
		if (make_rates(row->gauges, seconds))
			activity->rows.items[shown++] = *row;
	activity->rows.count = shown;
	qsort_r(activity->rows.items, shown, sizeof(*activity->rows.items), compare_rows, &order);
}

void activity_free(struct activity *activity)
{
	interner_free(&activity->keys);
	interner_free(&activity->names);
	vec_free(&activity->rows);
}
