#include "model/groups.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clean.h"
#include "model/internal.h"
#include "shared/layout.h"

static const char *const entry_names[] = {
	[RAW_MALLOC] = "malloc",   [RAW_CALLOC] = "calloc", [RAW_REALLOC] = "realloc", [RAW_REALLOC_STEP] = "realloc",
	[RAW_ALIGNED] = "aligned", [RAW_NEW] = "new",	    [RAW_NEW_ARRAY] = "new[]",
};

struct ranked {
	double score;
	uint32_t group;
};

static enum raw_measure measure_of(enum metric metric)
{
	switch (metric) {
	case METRIC_TIME:
	case METRIC_TICKS:
		return RAW_TIME;
	case METRIC_MAPPED:
		return RAW_MAPPED;
	case METRIC_ENTRIES:
		return RAW_ENTRIES;
	case METRIC_WAIT:
	case METRIC_WAIT_CALLS:
		return RAW_WAIT;
	case METRIC_SENT:
	case METRIC_SENT_MESSAGES:
		return RAW_SENT;
	case METRIC_RECEIVED:
	case METRIC_RECEIVED_MESSAGES:
		return RAW_RECEIVED;
	default:
		return RAW_HEAP;
	}
}

static uint32_t type_from_frames(struct groups *groups, uint32_t stack)
{
	for (; stack != ROOT; stack = groups->profile->stacks.items[stack].parent) {
		const struct function *function = stack_centre(groups->profile, stack)->function;
		const char *type = function ? function_allocated_type(function) : nullptr;

		if (type)
			return intern_id(&groups->types, type);
		if (!function || !function_only_allocates(function))
			break;
	}
	return NONE;
}

/* In groups.types; NONE if nothing tells it. */
static uint32_t type_of(struct groups *groups, const struct sample *sample)
{
	if (sample->measure != RAW_HEAP)
		return NONE;
	if (sample->detail != NONE)
		return intern_id(&groups->types, interned_text(&groups->profile->strings, sample->detail));

	uint32_t *cached = &groups->stack_types[sample->stack];

	if (!*cached)
		*cached = type_from_frames(groups, sample->stack) + 2;
	return *cached - 2;
}

static const char *kind_name(const struct profile *profile, const struct sample *sample)
{
	if (sample->measure >= RAW_WAIT && sample->detail != NONE)
		return interned_text(&profile->strings, sample->detail);
	if (sample->measure == RAW_MAPPED)
		return "mmap";
	if (sample->measure != RAW_HEAP)
		return "running";
	return sample->size_class != SIZE_UNKNOWN && sample->kind < COUNT_OF(entry_names) ? entry_names[sample->kind]
											  : "unknown";
}

static uint64_t key_of(struct groups *groups, const struct sample *sample)
{
	const struct profile *profile = groups->profile;
	uint32_t type;

	switch (groups->by) {
	case BY_STACK:
		return groups->stack_nodes[sample->site];
	case BY_SITE:
		return site_key(profile, sample->site);
	case BY_MODULE:
		return stack_centre(profile, sample->site)->module;
	case BY_TYPE:
		type = type_of(groups, sample);
		return type != NONE ? type
				    : map_pair(sample->size_class + 1, stack_frame(profile, sample->site)->centre);
	case BY_SIZE:
		return sample->size_class;
	case BY_KIND:
		return intern_id(&groups->types, kind_name(profile, sample));
	case BY_THREAD:
		return sample->thread;
	default:
		return sample->old;
	}
}

static void add_stacks(struct groups *groups)
{
	const struct profile *profile = groups->profile;
	bool *needed = xcalloc(profile->stacks.count, sizeof(*needed));

	vec_each(sample, &profile->samples)
		needed[sample->site] = true;
	groups->draft = draft_start();
	groups->stack_nodes =
		draft_add_stacks(&groups->draft, profile, needed,
				 (struct draft_rules){ .fold_recursion = !profile->query.keep_recursion });
	free(needed);
}

struct groups groups_make(const struct profile *profile, enum by by, enum metric metric)
{
	struct groups groups = { .profile = profile, .by = by, .metric = metric };
	bool of_code = by == BY_STACK || by == BY_SITE || by == BY_MODULE || by == BY_THREAD;
	struct map keys = {};

	if (by == BY_STACK)
		add_stacks(&groups);
	if (by == BY_TYPE)
		groups.stack_types = xcalloc(profile->stacks.count, sizeof(*groups.stack_types));
	groups.of_sample = xcalloc(profile->samples.count, sizeof(*groups.of_sample));
	for (uint32_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];

		groups.of_sample[i] = NONE;
		if (of_code || sample->measure == measure_of(metric))
			groups.of_sample[i] = map_intern(&keys, key_of(&groups, sample), groups.examples.count);
		if (groups.of_sample[i] == groups.examples.count)
			vec_push(&groups.examples, i);
	}
	map_free(&keys);
	return groups;
}

void groups_free(struct groups *groups)
{
	free(groups->of_sample);
	free(groups->stack_nodes);
	free(groups->stack_types);
	vec_free(&groups->examples);
	draft_free(&groups->draft);
	interner_free(&groups->types);
}

char *site_label(const struct profile *profile, uint32_t stack)
{
	const struct frame *frame = stack_frame(profile, stack);
	const char *name = stack_centre(profile, stack)->name;

	return frame->file && frame->line ? xasprintf("%s (%s:%u)", name, basename(frame->file), frame->line)
					  : xstrdup(name);
}

static char *stack_label(const struct groups *groups, uint32_t node)
{
	const struct tree_node *nodes = groups->draft.nodes.items;
	char *label = xstrdup(groups->profile->centres.items[nodes[node].centre].name);

	for (int shown = 1; node != ROOT && nodes[node].parent != ROOT && shown <= BAND_FRAMES; shown++) {
		char *shorter = label;

		node = nodes[node].parent;
		label = xasprintf("%s/%s", shorter,
				  shown < BAND_FRAMES ? groups->profile->centres.items[nodes[node].centre].name
						      : "...");
		free(shorter);
	}
	return label;
}

static char *size_label(uint8_t size_class)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };

	if (size_class == SIZE_UNKNOWN)
		return xstrdup("unknown size");
	if (size_class <= 1)
		return xstrdup(size_class ? "2 B" : "0-1 B");

	unsigned unit = (size_class - 1) / 10, high = 1U << (size_class - 10 * unit);

	return xasprintf("%u-%u %s", high / 2 + !unit, high, units[unit]);
}

static char *type_label(struct groups *groups, const struct sample *sample)
{
	uint32_t type = type_of(groups, sample);

	if (type != NONE)
		return clean_text(interned_text(&groups->types, type));
	if (sample->size_class == SIZE_UNKNOWN)
		return xstrdup("untyped");

	char *size = size_label(sample->size_class);
	char *label = xasprintf("untyped %s from %s", size, stack_centre(groups->profile, sample->site)->name);

	free(size);
	return label;
}

static char *label_of(struct groups *groups, const struct sample *sample)
{
	const struct profile *profile = groups->profile;

	switch (groups->by) {
	case BY_STACK:
		return stack_label(groups, groups->stack_nodes[sample->site]);
	case BY_SITE:
		return site_label(profile, sample->site);
	case BY_MODULE:
		return xstrdup(centre_module(profile, stack_centre(profile, sample->site))->name);
	case BY_TYPE:
		return type_label(groups, sample);
	case BY_SIZE:
		return size_label(sample->size_class);
	case BY_KIND:
		return xstrdup(kind_name(profile, sample));
	case BY_THREAD:
		return xstrdup(sample->thread == NONE ? "(no thread)"
						      : profile->run.threads.items[sample->thread].label);
	default:
		return xstrdup(sample->old ? "old" : "young");
	}
}

static void add_band(struct groups *groups, struct bands *bands, uint32_t group)
{
	const struct sample *sample = &groups->profile->samples.items[groups->examples.items[group]];
	char *label = label_of(groups, sample);
	bool has_stack = groups->by == BY_STACK || groups->by == BY_SITE;

	vec_push(&bands->rows, (struct band){ .label = intern_text(&bands->labels, label),
					      .id = group + 1,
					      .stack = has_stack ? sample->site : NONE });
	free(label);
}

static void sum_errors(const struct groups *groups, struct bands *bands, enum metric metric)
{
	const struct profile *profile = groups->profile;
	double *variances = xcalloc(bands->rows.count, sizeof(*variances));

	for (size_t i = 0; i < profile->samples.count; i++)
		if (groups->of_sample[i] != NONE)
			variances[groups->of_sample[i]] += profile->variance[metric][i];
	for (size_t i = 0; i < bands->rows.count; i++)
		bands->rows.items[i].error[metric] = error_bound(profile, metric, variances[i]);
	free(variances);
}

static void sum_bands(const struct groups *groups, struct bands *bands)
{
	const struct profile *profile = groups->profile;

	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		for (size_t i = 0; profile_has(profile, metric) && i < profile->samples.count; i++)
			if (groups->of_sample[i] != NONE)
				bands->rows.items[groups->of_sample[i]].cost[metric] += profile->cost[metric][i];
	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++)
		if (profile->variance[metric])
			sum_errors(groups, bands, metric);
}

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return a->score != b->score ? COMPARE(b->score, a->score) : COMPARE(a->group, b->group);
}

struct bands *groups_choose(struct groups *groups, const double *scores, size_t limit, bool with_other)
{
	struct bands *bands = xcalloc(1, sizeof(*bands));
	uint32_t *successors = xcalloc(groups->examples.count, sizeof(*successors)), other = NONE;
	VEC(struct ranked) ranking = {};

	for (uint32_t i = 0; i < groups->examples.count; i++)
		if (scores[i] > 0)
			vec_push(&ranking, (struct ranked){ scores[i], i });
	vec_sort(&ranking, compare_ranked);
	for (size_t i = 0; i < ranking.count && (!limit || i < limit); i++) {
		add_band(groups, bands, ranking.items[i].group);
		successors[ranking.items[i].group] = bands->rows.count;
	}
	if (with_other && bands->rows.count < ranking.count) {
		other = bands->rows.count;
		vec_push(&bands->rows, (struct band){ .label = "OTHER", .stack = NONE, .other = true });
	}
	for (size_t i = 0; i < groups->profile->samples.count; i++) {
		uint32_t *group = &groups->of_sample[i];

		if (*group != NONE)
			*group = successors[*group] ? successors[*group] - 1 : other;
	}
	sum_bands(groups, bands);
	vec_free(&ranking);
	free(successors);
	return bands;
}
