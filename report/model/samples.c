/* Finds the sample that each row belongs to, and keeps the columns of costs. */
#include <string.h>

#include "base/alloc.h"
#include "model/load.h"

enum { LEAST_ARENA_CLASS = 12 }; /* over 2 KiB */
enum { PREFETCH_ROWS = 8 };

static void *grow_column(void *column, size_t old_count, size_t count, size_t item_size)
{
	char *grown = xreallocarray(column, count, item_size);

	memset(grown + old_count * item_size, 0, (count - old_count) * item_size);
	return grown;
}

static void grow_columns(struct loader *loader)
{
	struct profile *profile = loader->profile;
	size_t old = loader->column_size, size = profile->samples.capacity;

	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		if (profile->cost[metric])
			profile->cost[metric] = grow_column(profile->cost[metric], old, size, sizeof(uint64_t));
	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++)
		if (profile->variance[metric])
			profile->variance[metric] = grow_column(profile->variance[metric], old, size, sizeof(float));
	loader->column_size = size;
}

static uint32_t find_sample(struct loader *loader, struct sample sample)
{
	struct profile *profile = loader->profile;
	const uint32_t details[] = { sample.thread, sample.detail,
				     sample.measure | sample.kind << 8 | sample.size_class << 16 | sample.old << 24 };
	uint32_t key = intern_bytes(&loader->detail_keys, details, sizeof(details));
	uint32_t index = branches_intern(&loader->samples, sample.stack, key, profile->samples.count);

	if (index == profile->samples.count) {
		sample.site = sample.stack;
		vec_push(&profile->samples, sample);
		if (loader->column_size < profile->samples.capacity)
			grow_columns(loader);
	}
	return index;
}

static const char *detail_name(struct merge *merge, const struct raw_key *key)
{
	if (key->measure != RAW_HEAP)
		return recording_text(&merge->recording, key->detail);

	uint64_t vtable = merge->recording.nodes.items[key->detail].frame;

	return raw_frame_module(vtable) ? binary_class_name(centres_binary(merge, vtable), raw_frame_value(vtable))
					: nullptr;
}

/* A large block that `new` did not make is most often an arena, and its first object says nothing of the rest. */
static bool may_be_arena(const struct raw_key *key)
{
	return key->size_class >= LEAST_ARENA_CLASS && key->kind != RAW_NEW && key->kind != RAW_NEW_ARRAY;
}

static uint32_t find_detail(struct merge *merge, const struct raw_key *key)
{
	if (key->measure < RAW_WAIT && (key->measure != RAW_HEAP || !key->detail || may_be_arena(key)))
		return NONE;

	uint64_t cache_key = map_pair(key->measure, key->detail);
	uint32_t successor = map_get(&merge->details, cache_key);

	if (successor == NONE) {
		const char *name = detail_name(merge, key);

		successor = name ? intern_id(&merge->profile->strings, profile_text(merge->profile, name)) + 1 : 0;
		map_set(&merge->details, cache_key, successor);
	}
	return successor - 1;
}

static uint8_t kind_of(const struct raw_key *key, const struct cursor *end)
{
	if (key->measure != RAW_HEAP || end->outside == NONE)
		return key->kind;
	return end->entry == ROLE_NEW ? RAW_NEW : end->entry == ROLE_NEW_ARRAY ? RAW_NEW_ARRAY : key->kind;
}

static uint32_t sample_of_row(struct merge *merge, const struct raw_row *row)
{
	struct loader *loader = merge->loader;
	struct raw_key own_key = row->key, *key = &own_key;

	if (key->measure > RAW_RECEIVED)
		return NONE;

	struct cursor end = stacks_find(merge, key->node, key->measure);
	uint32_t thread = key->thread == NONE ? NONE : merge->threads[key->thread];

	key->kind = kind_of(key, &end);
	if (key->measure == RAW_TIME && end.in_allocator)
		vec_push(&merge->allocator_rows, row - merge->recording.rows.items);
	if (key->measure == RAW_HEAP)
		wrappers_observe(loader, &end, row);
	if (!filters_keep_stack(loader, end.filters) || (thread == NONE && merge->profile->query.threads.count))
		return NONE;
	return find_sample(loader, (struct sample){ .stack = end.stack,
						    .thread = thread,
						    .detail = find_detail(merge, key),
						    .measure = key->measure,
						    .kind = key->kind,
						    .size_class = key->size_class % 64,
						    .old = key->flags & RAW_OLD });
}

void samples_of_rows(struct merge *merge)
{
	const struct recording *recording = &merge->recording;

	merge->cursors = xcalloc(recording->nodes.count, sizeof(*merge->cursors));
	merge->row_samples = xcalloc(recording->rows.count, sizeof(*merge->row_samples));
	for (size_t i = 0; i < recording->rows.count; i++) {
		uint32_t coming = recording->rows.items[smaller(i + PREFETCH_ROWS, recording->rows.count - 1)].key.node;

		__builtin_prefetch(&merge->cursors[coming]);
		__builtin_prefetch(&recording->nodes.items[coming]);
		merge->row_samples[i] = sample_of_row(merge, &recording->rows.items[i]);
	}
}

uint32_t samples_built_in(struct loader *loader, enum centre_kind kind, enum raw_measure measure)
{
	struct cursor end = stacks_built_in(loader, kind);

	if (!filters_keep_stack(loader, end.filters) || loader->profile->query.threads.count)
		return NONE;
	return find_sample(loader, (struct sample){ .stack = end.stack,
						    .thread = NONE,
						    .detail = NONE,
						    .measure = measure,
						    .size_class = SIZE_UNKNOWN });
}

void samples_add(struct loader *loader, uint32_t sample, enum metric metric, uint64_t cost)
{
	struct profile *profile = loader->profile;

	if (!cost)
		return;
	if (sample == NONE) {
		profile->left_out[metric] += cost;
		return;
	}
	if (!profile->cost[metric]) {
		profile->cost[metric] = xcalloc(loader->column_size, sizeof(uint64_t));
		profile->recorded |= METRIC_BIT(metric);
	}
	profile->cost[metric][sample] += cost;
	if (loader->in_rank && metric == profile->query.metric)
		spread_add(loader, sample, cost);
}

void samples_add_variance(struct loader *loader, uint32_t sample, enum metric metric, double variance)
{
	struct profile *profile = loader->profile;

	if (!(variance > 0))
		return;
	profile->run_variance[metric] += variance;
	profile->estimated[metric] = true;
	if (!profile->variance[metric])
		profile->variance[metric] = xcalloc(loader->column_size, sizeof(float));
	if (sample != NONE)
		profile->variance[metric][sample] += (float)variance;
}

/* Leaves each stack with what it gained. Within one, bytes move between samples as blocks age and get their types. */
static void keep_gains(struct profile *profile, uint64_t *column)
{
	struct balance {
		double net, gains;
	} *balances = xcalloc(profile->stacks.count, sizeof(*balances));

	for (size_t i = 0; i < profile->samples.count; i++) {
		struct balance *balance = &balances[profile->samples.items[i].stack];
		double change = (double)(int64_t)column[i];

		balance->net += change;
		balance->gains += change > 0 ? change : 0;
	}
	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct balance *balance = &balances[profile->samples.items[i].stack];

		column[i] = (int64_t)column[i] > 0 ? whole((double)column[i] * balance->net / balance->gains) : 0;
	}
	free(balances);
}

/* Rows are added with their signs. A sample can stay below zero if its rows moved while they were being read. */
static void sum_column(struct profile *profile, enum metric metric)
{
	uint64_t *column = profile->cost[metric];

	for (size_t i = 0; i < profile->samples.count; i++) {
		if ((int64_t)column[i] < 0)
			column[i] = 0;
		if (metric != METRIC_TIME ||
		    stack_centre(profile, profile->samples.items[i].stack)->kind != CENTRE_OVERHEAD)
			profile->total[metric] += column[i];
	}
}

/* The history has bytes alone. The mean size is taken within a size class, so the count is seldom far off. */
static void estimate_live_blocks(struct profile *profile)
{
	struct sums {
		double bytes, count;
	} *sums = xcalloc(profile->samples.count, sizeof(*sums));
	uint32_t *firsts = xcalloc(profile->samples.count, sizeof(*firsts));
	uint64_t *blocks = xcalloc(profile->samples.count, sizeof(*blocks));
	struct branches classes = {};

	for (uint32_t i = 0; i < profile->samples.count; i++) {
		firsts[i] = branches_intern(&classes, profile->samples.items[i].stack,
					    profile->samples.items[i].size_class, i);
		sums[firsts[i]].bytes += (double)profile->cost[METRIC_BYTES][i];
		sums[firsts[i]].count += (double)profile->cost[METRIC_ALLOCS][i];
	}
	for (size_t i = 0; i < profile->samples.count; i++)
		if (sums[firsts[i]].bytes > 0)
			blocks[i] = whole((double)profile->cost[METRIC_LIVE][i] * sums[firsts[i]].count /
					  sums[firsts[i]].bytes);
	if (profile_has(profile, METRIC_LIVE_BLOCKS))
		free(profile->cost[METRIC_LIVE_BLOCKS]);
	profile->recorded |= METRIC_BIT(METRIC_LIVE_BLOCKS);
	profile->cost[METRIC_LIVE_BLOCKS] = blocks;
	profile->total[METRIC_LIVE_BLOCKS] = 0;
	sum_column(profile, METRIC_LIVE_BLOCKS);
	branches_free(&classes);
	free(firsts);
	free(sums);
}

void samples_finish(struct loader *loader)
{
	struct profile *profile = loader->profile;

	profile->zeros = xcalloc(profile->samples.count, sizeof(*profile->zeros));
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if ((int64_t)profile->left_out[metric] < 0)
			profile->left_out[metric] = 0;
		if (!profile->cost[metric]) {
			profile->cost[metric] = profile->zeros;
			continue;
		}
		if (profile->query.has_from && (metric == METRIC_LIVE || metric == METRIC_MAPPED))
			keep_gains(profile, profile->cost[metric]);
		sum_column(profile, metric);
	}
	profile->never_died_blocks = profile->total[METRIC_LIVE_BLOCKS];
	if (profile->query.has_from || (profile->query.has_to && profile->query.to_ns < loader->end_ns))
		estimate_live_blocks(profile);
}
