/* Lays every process's censuses onto one series of moments, and turns the rows' history into steps between them. */
#include <string.h>

#include "base/alloc.h"
#include "model/load.h"

enum {
	MOST_CENSUSES = 1000, /* more are thinned out */
	GRID_STEPS = 400,
	LEAST_GRID_STEP_NS = 1000000,
};

/* One recording on the way through the moments. */
struct replay {
	struct merge *merge;
	enum raw_measure measure;
	size_t end, gone;	  /* the first moment that has its final state, and the first that is after its end */
	uint16_t *census_moments; /* by census: the first moment that is not earlier */
	double *exact, *sampled;  /* by moment: the steps of all its rows, filtered or not */
};

static void add_moment(struct profile *profile, uint64_t time_ns)
{
	if (!profile->moments.count || time_ns > vec_last(&profile->moments)->time_ns)
		vec_push(&profile->moments, (struct moment){ .time_ns = time_ns });
}

static void choose_grid(struct profile *profile, uint64_t from_ns, uint64_t to_ns)
{
	uint64_t span = to_ns - from_ns, steps = larger(smaller(span / LEAST_GRID_STEP_NS, GRID_STEPS), 1);

	for (uint64_t i = 0; i < steps; i++)
		add_moment(profile, from_ns + span / steps * i);
	add_moment(profile, to_ns);
}

static uint64_t census_time(const struct merge *merge, size_t index)
{
	return merge->source->start_ns + merge->recording.censuses.items[index].usage.time_ns;
}

/* Puts the peak just before the first moment that is not earlier, unless it is the end or outside the window. */
static void add_peak_before(struct merge *merge, uint64_t next_ns)
{
	struct profile *profile = merge->profile;
	uint64_t time_ns = smaller(merge->peak_time_ns, next_ns - 1);

	if (profile->history->has_true_peak || profile->query.metric == METRIC_MAPPED || merge->peak <= merge->live ||
	    merge->peak_time_ns > next_ns || time_ns <= vec_last(&profile->moments)->time_ns || time_ns >= next_ns)
		return;
	profile->history->has_true_peak = true;
	profile->peak_moment = profile->moments.count;
	add_moment(profile, time_ns);
}

static void choose_censuses(struct merge *merge, uint64_t from_ns, uint64_t to_ns)
{
	struct profile *profile = merge->profile;
	size_t first = profile->query.has_from ? censuses_until(merge, from_ns) : 0,
	       last = censuses_until(merge, to_ns);
	size_t stride = (last - first) / MOST_CENSUSES + 1;

	add_moment(profile, first ? census_time(merge, first - 1) : merge->source->start_ns);
	for (size_t i = first + (last - first + stride - 1) % stride; i < last; i += stride) {
		add_peak_before(merge, census_time(merge, i));
		add_moment(profile, census_time(merge, i));
	}
	if (to_ns == merge->source->end_ns) {
		add_peak_before(merge, to_ns);
		add_moment(profile, to_ns);
	}
}

static void choose_moments(struct merge *merge)
{
	struct loader *loader = merge->loader;
	struct profile *profile = merge->profile;
	const struct query *query = &profile->query;
	uint64_t to_ns = query->has_to ? smaller(query->to_ns, loader->end_ns) : loader->end_ns;
	uint64_t from_ns = smaller(larger(query->has_from ? query->from_ns : 0, loader->start_ns), to_ns);

	profile->history = xcalloc(1, sizeof(*profile->history));
	if (loader->catalog.sources.count == 1)
		choose_censuses(merge, from_ns, to_ns);
	else
		choose_grid(profile, from_ns, to_ns);
	profile->history->scale = xcalloc(profile->moments.count, sizeof(double));
	loader->sampled_found = xcalloc(profile->moments.count, sizeof(double));
}

static size_t first_moment_from(const struct profile *profile, size_t moment, uint64_t time_ns)
{
	while (moment < profile->moments.count && profile->moments.items[moment].time_ns < time_ns)
		moment++;
	return moment;
}

/* The first moment that shows a census with this number, or a later one, or else the end. */
static size_t moment_of_census(const struct replay *replay, uint64_t number)
{
	const struct recording *recording = &replay->merge->recording;
	size_t low = 0, high = recording->censuses.count;

	if (number - 1 < high && recording->censuses.items[number - 1].number == number)
		low = high = number - 1;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (recording->censuses.items[middle].number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low < recording->censuses.count ? smaller(replay->census_moments[low], replay->end) : replay->end;
}

static void add_step(struct loader *loader, struct step step)
{
	struct history *history = loader->profile->history;

	if (step.sample == NONE || !step.bytes)
		return;

	uint32_t index =
		branches_intern(&loader->steps, step.sample, step.moment * 2 + step.sampled, history->steps.count);

	if (index == history->steps.count)
		vec_push(&history->steps, step);
	else
		history->steps.items[index].bytes = (int64_t)((uint64_t)history->steps.items[index].bytes + step.bytes);
}

static void step_row(struct replay *replay, uint32_t row, size_t moment, int64_t bytes)
{
	struct merge *merge = replay->merge;
	bool sampled = merge->recording.rows.items[row].key.flags & RAW_SAMPLED;

	if (moment >= merge->profile->moments.count)
		return;
	(sampled ? replay->sampled : replay->exact)[moment] += (double)bytes;
	add_step(merge->loader, (struct step){ merge->row_samples[row], moment, sampled, bytes });
}

/* See Note [History and peak]. */
static void replay_rows(struct replay *replay)
{
	const struct recording *recording = &replay->merge->recording;
	int64_t *held = xcalloc(recording->rows.count, sizeof(*held));

	vec_each(record, &recording->history) {
		const struct raw_row *row = &recording->rows.items[record->row];

		if (row->key.measure != replay->measure || record->census > row->census)
			continue;
		step_row(replay, record->row, moment_of_census(replay, record->census),
			 record->live - held[record->row]);
		held[record->row] = record->live;
	}
	for (uint32_t i = 0; i < recording->rows.count; i++) {
		const struct raw_row *row = &recording->rows.items[i];

		if (row->key.measure != replay->measure)
			continue;
		step_row(replay, i, moment_of_census(replay, row->census + 1ULL), row->live - held[i]);
		step_row(replay, i, replay->gone, -row->live);
	}
	free(held);
}

/* The process as it was at a moment. Once it is gone, only the counters that never fall remain. */
static struct raw_census state_at(const struct replay *replay, size_t moment)
{
	const struct merge *merge = replay->merge;
	size_t taken = censuses_until(merge, merge->profile->moments.items[moment].time_ns);
	struct raw_census state = taken ? merge->recording.censuses.items[taken - 1] : (struct raw_census){};

	if (moment >= replay->gone)
		state = (struct raw_census){};
	else if (moment >= replay->end) {
		state.heap_usable = merge->live + less(state.heap_usable, state.heap);
		state.heap = merge->live;
		state.mapped = whole((double)merge->recording.header.mapped.now);
	}
	if (moment >= replay->end) {
		state.usage = merge->recording.header.latest;
		state.bytes = merge->bytes;
		state.allocations = merge->allocations;
	}
	return state;
}

static void add_counters(struct moment *moment, const struct raw_census *state, const struct raw_usage *inherited)
{
	const struct raw_usage *usage = &state->usage;

	moment->heap += state->heap;
	moment->slop += less(state->heap_usable, state->heap);
	moment->mapped += state->mapped;
	moment->rss += state->rss;
	moment->threads += state->threads_alive;
	moment->bytes += state->bytes;
	moment->allocations += state->allocations;
	moment->cpu_ns += less(usage_cpu_ns(usage), usage_cpu_ns(inherited));
	moment->faults +=
		less(usage->minor_faults + usage->major_faults, inherited->minor_faults + inherited->major_faults);
	moment->switches += less(usage->voluntary_switches + usage->involuntary_switches,
				 inherited->voluntary_switches + inherited->involuntary_switches);
}

/* All processes' sampled rows share one scale at each moment. What has no sampled row to go to goes to the root. */
static void reconcile(struct replay *replay)
{
	struct merge *merge = replay->merge;
	struct loader *loader = merge->loader;
	bool binds = censuses_total_binds(merge, replay->measure);
	double exact = 0, sampled = 0;
	int64_t given_to_root = 0;

	for (size_t i = first_moment_from(merge->profile, 0, merge->source->start_ns);
	     i < merge->profile->moments.count; i++) {
		struct raw_census state = state_at(replay, i);

		exact += replay->exact[i];
		sampled += replay->sampled[i];

		uint64_t wanted = whole(binds ? (double)state.heap - exact : sampled);
		int64_t rest = sampled > 0 ? 0 : (int64_t)wanted;

		if (replay->measure == RAW_HEAP)
			state.heap = whole(exact) + wanted;
		add_counters(&merge->profile->moments.items[i], &state, &merge->source->inherited);
		merge->profile->history->scale[i] += (double)(wanted - rest);
		loader->sampled_found[i] += sampled;
		if (rest != given_to_root)
			add_step(loader, (struct step){ samples_built_in(loader, CENTRE_MAIN, RAW_HEAP), i, false,
							rest - given_to_root });
		given_to_root = rest;
	}
}

void moments_merge(struct merge *merge)
{
	struct profile *profile = merge->profile;

	if (!profile->query.with_history)
		return;
	if (!profile->history)
		choose_moments(merge);

	struct replay replay = {
		.merge = merge,
		.measure = profile->query.metric == METRIC_MAPPED ? RAW_MAPPED : RAW_HEAP,
		.end = first_moment_from(profile, 0, merge->source->end_ns),
		.gone = first_moment_from(profile, 0, merge->source->end_ns + 1),
		.census_moments = xcalloc(merge->recording.censuses.count, sizeof(uint16_t)),
		.exact = xcalloc(profile->moments.count, sizeof(double)),
		.sampled = xcalloc(profile->moments.count, sizeof(double)),
	};

	for (size_t i = 0, moment = 0; i < merge->recording.censuses.count; i++)
		replay.census_moments[i] = moment = first_moment_from(profile, moment, census_time(merge, i));
	replay_rows(&replay);
	reconcile(&replay);
	if (profile->history->has_true_peak)
		profile->moments.items[profile->peak_moment].heap = merge->peak;
	free(replay.census_moments);
	free(replay.exact);
	free(replay.sampled);
}

static uint64_t height(const struct profile *profile, size_t moment)
{
	return profile->query.metric == METRIC_MAPPED ? profile->moments.items[moment].mapped
						      : profile->moments.items[moment].heap;
}

void moments_finish(struct loader *loader)
{
	struct profile *profile = loader->profile;
	struct history *history = profile->history;

	for (size_t i = 0; i < profile->moments.count; i++) {
		history->scale[i] = loader->sampled_found[i] > 0 ? history->scale[i] / loader->sampled_found[i] : 0;
		if (!history->has_true_peak && height(profile, i) > height(profile, profile->peak_moment))
			profile->peak_moment = i;
	}
}
