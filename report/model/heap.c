/* Allocation, the live heap, its peak, ages and mappings. Exact rows are taken as they are, and sampled ones are scaled
 * so that all add up to the known totals: see Note [Estimates and totals]. */
#include <math.h>

#include "base/alloc.h"
#include "model/load.h"

/* The sampled rows of one sample. They are summed before they are scaled, as one row's frees undo another's blocks. */
struct tally {
	uint32_t sample;
	double value;
	double variance; /* of the bytes allocated */
	double bytes, count;
};

struct heap {
	struct merge *merge;
	VEC(uint32_t) exact_rows, sampled_rows, row_tallies;
	VEC(struct tally) tallies;
	struct map allocators; /* stack and size class to the tally that has most of their bytes */
	int64_t *values;       /* by row */
};

/* What is known of a sum. */
struct known {
	bool binds;
	uint64_t total;
	double scale; /* for sampled rows, unless the total binds */
};

static uint64_t allocator_key(const struct heap *heap, const struct tally *tally)
{
	if (tally->sample == NONE)
		return map_pair(NONE, 0);

	const struct sample *sample = &heap->merge->profile->samples.items[tally->sample];

	return map_pair(sample->stack, sample->size_class);
}

static void tally_row(struct heap *heap, struct map *tallies, uint32_t index)
{
	const struct raw_row *row = &heap->merge->recording.rows.items[index];
	uint32_t sample = heap->merge->row_samples[index];
	uint32_t at = map_intern(tallies, sample, heap->tallies.count);

	if (at >= heap->tallies.count)
		vec_push(&heap->tallies, (struct tally){ .sample = sample });

	struct tally *tally = &heap->tallies.items[at];

	tally->variance += row->variance;
	tally->bytes += (double)row->amount;
	tally->count += (double)row->count;
	if (tally->bytes > heap->tallies.items[map_intern(&heap->allocators, allocator_key(heap, tally), at)].bytes)
		map_set(&heap->allocators, allocator_key(heap, tally), at);
	vec_push(&heap->sampled_rows, index);
	vec_push(&heap->row_tallies, at);
}

static struct heap heap_open(struct merge *merge, enum raw_measure measure)
{
	struct heap heap = { .merge = merge, .values = xcalloc(merge->recording.rows.count, sizeof(int64_t)) };
	struct map tallies = {};

	for (uint32_t i = 0; i < merge->recording.rows.count; i++) {
		const struct raw_key *key = &merge->recording.rows.items[i].key;

		if (key->measure == measure && key->flags & RAW_SAMPLED)
			tally_row(&heap, &tallies, i);
		else if (key->measure == measure)
			vec_push(&heap.exact_rows, i);
	}
	map_free(&tallies);
	return heap;
}

static void heap_close(struct heap *heap)
{
	vec_free(&heap->exact_rows);
	vec_free(&heap->sampled_rows);
	vec_free(&heap->row_tallies);
	vec_free(&heap->tallies);
	map_free(&heap->allocators);
	free(heap->values);
}

static int64_t row_value(const struct raw_row *row, enum metric metric, uint32_t peak_epoch)
{
	bool old = row->key.flags & RAW_OLD;

	switch (metric) {
	case METRIC_BYTES:
		return (int64_t)row->amount;
	case METRIC_ALLOCS:
		return (int64_t)row->count;
	case METRIC_PEAK:
		return row->peak_epoch == peak_epoch ? row->at_peak : row->live;
	case METRIC_LIVE_BLOCKS:
		return (int32_t)row->live_count;
	case METRIC_TEMPORARY:
		return (int64_t)row->temporary_bytes;
	case METRIC_TEMPORARY_ALLOCS:
		return (int64_t)row->temporary_count;
	case METRIC_DIED_YOUNG:
		return old ? 0 : (int64_t)row->died;
	case METRIC_DIED_OLD:
		return old ? (int64_t)row->died : 0;
	case METRIC_SMALL_REALLOCS:
		return row->key.kind == RAW_REALLOC_STEP ? (int64_t)row->count : 0;
	default:
		return row->live;
	}
}

static void take_values(struct heap *heap, enum metric metric)
{
	const struct recording *recording = &heap->merge->recording;

	vec_each(row, &heap->exact_rows)
		heap->values[*row] = row_value(&recording->rows.items[*row], metric, recording->header.heap.peak_epoch);
	vec_each(row, &heap->sampled_rows)
		heap->values[*row] = row_value(&recording->rows.items[*row], metric, recording->header.heap.peak_epoch);
}

/* Live bytes have no variance of their own: each is as uncertain as a byte that the same stack allocated. */
static double variance_of(const struct heap *heap, const struct tally *tally, enum metric metric)
{
	const struct tally *allocator = &heap->tallies.items[map_get(&heap->allocators, allocator_key(heap, tally))];

	if (metric == METRIC_BYTES)
		return tally->variance;
	if (metric == METRIC_ALLOCS)
		return tally->bytes > 0 ? tally->variance * pow(tally->count / tally->bytes, 2) : 0;
	return allocator->bytes > 0 ? tally->value * allocator->variance / allocator->bytes : 0;
}

static double sum_tallies(struct heap *heap)
{
	double sum = 0;

	vec_each(tally, &heap->tallies)
		tally->value = 0;
	for (size_t i = 0; i < heap->sampled_rows.count; i++)
		heap->tallies.items[heap->row_tallies.items[i]].value +=
			(double)heap->values[heap->sampled_rows.items[i]];
	vec_each(tally, &heap->tallies) {
		tally->value = fmax(tally->value, 0);
		sum += tally->value;
	}
	return sum;
}

/* Adds the values to a metric, or takes them away if `sign` is -1. Returns their sum and the scale that was used. */
static struct known charge(struct heap *heap, enum metric metric, struct known known, int64_t sign)
{
	struct loader *loader = heap->merge->loader;
	double sampled = sum_tallies(heap), running_sum = 0;
	uint64_t exact = 0, given = 0;

	vec_each(row, &heap->exact_rows) {
		exact += heap->values[*row];
		samples_add(loader, heap->merge->row_samples[*row], metric, heap->values[*row] * sign);
	}
	exact = (int64_t)exact < 0 ? 0 : exact;

	uint64_t wanted = known.binds ? less(known.total, exact) : whole(sampled * known.scale);
	double scale = sampled > 0 ? (double)wanted / sampled : known.scale;

	vec_each(tally, &heap->tallies) {
		/* Rounding the running sum keeps the total exact. */
		running_sum += tally->value;

		uint64_t share = less(smaller(whole(running_sum * scale), wanted), given);

		given += share;
		samples_add(loader, tally->sample, metric, share * sign);
		if (metric < METRIC_CHOICES)
			samples_add_variance(loader, tally->sample, metric,
					     variance_of(heap, tally, metric) * fmin(scale, 1) * scale);
	}
	if (metric < METRIC_CHOICES)
		loader->profile->run_sampled[metric] += (double)given;
	if (wanted > given)
		samples_add(loader, samples_built_in(loader, CENTRE_MAIN, RAW_HEAP), metric, (wanted - given) * sign);
	return (struct known){ .total = exact + wanted, .scale = scale };
}

static struct known charge_metric(struct heap *heap, enum metric metric, struct known known)
{
	take_values(heap, metric);
	return charge(heap, metric, known, 1);
}

static void merge_allocation(struct heap *heap)
{
	struct merge *merge = heap->merge;
	/* A running process's totals are read after its rows, and would give the root what came in between. */
	struct known bytes = { .binds = merge->sampled || !merge->recording.running, .scale = 1 }, allocations = bytes;

	vec_each(thread, &merge->recording.threads) {
		bytes.total += thread->bytes;
		allocations.total += thread->allocations;
	}
	bytes = charge_metric(heap, METRIC_BYTES, bytes);
	allocations = charge_metric(heap, METRIC_ALLOCS, allocations);
	merge->bytes = bytes.total;
	merge->allocations = allocations.total;

	charge_metric(heap, METRIC_TEMPORARY, bytes);
	charge_metric(heap, METRIC_DIED_YOUNG, bytes);
	charge_metric(heap, METRIC_DIED_OLD, bytes);
	charge_metric(heap, METRIC_TEMPORARY_ALLOCS, allocations);
	charge_metric(heap, METRIC_SMALL_REALLOCS, allocations);
}

static struct known level(const struct merge *merge, enum raw_measure measure, int64_t total)
{
	return (struct known){ censuses_total_binds(merge, measure), total > 0 ? total : 0, 1 };
}

static void merge_end_and_peak(struct heap *heap)
{
	struct merge *merge = heap->merge;
	const struct raw_gauge *gauge = &merge->recording.header.heap;
	struct known live = charge_metric(heap, METRIC_NEVER_DIED, level(merge, RAW_HEAP, gauge->now));
	bool peak_is_last = (int64_t)live.total > gauge->peak;

	merge->live = live.total;
	merge->live_blocks = charge_metric(heap, METRIC_LIVE_BLOCKS, live).total;
	take_values(heap, peak_is_last ? METRIC_LIVE : METRIC_PEAK);
	merge->peak =
		charge(heap, METRIC_PEAK, level(merge, RAW_HEAP, peak_is_last ? gauge->now : gauge->peak), 1).total;
	merge->peak_time_ns = peak_is_last ? merge->source->end_ns : merge->source->start_ns + gauge->peak_time_ns;
}

/* Returns the time of the census that was used. */
static uint64_t charge_live_at(struct heap *heap, enum raw_measure measure, uint64_t run_ns, int64_t sign)
{
	struct merge *merge = heap->merge;
	const struct recording *recording = &merge->recording;
	const struct raw_gauge *gauge = measure == RAW_HEAP ? &recording->header.heap : &recording->header.mapped;
	enum metric metric = measure == RAW_HEAP ? METRIC_LIVE : METRIC_MAPPED;
	size_t taken = censuses_until(merge, run_ns);

	if (run_ns >= merge->loader->end_ns) {
		take_values(heap, METRIC_LIVE);
		charge(heap, metric, level(merge, measure, gauge->now), sign);
		return merge->source->end_ns;
	}
	if (!taken || run_ns > merge->source->end_ns)
		return 0;

	const struct raw_census *census = &recording->censuses.items[taken - 1];

	free(heap->values);
	heap->values = censuses_live(recording, taken);
	charge(heap, metric, level(merge, measure, (int64_t)census->heap), sign);
	return censuses_was_idle(merge, run_ns) ? run_ns : merge->source->start_ns + census->usage.time_ns;
}

static void merge_live(struct heap *heap, enum raw_measure measure)
{
	struct profile *profile = heap->merge->profile;
	const struct query *query = &profile->query;
	uint64_t to_ns = query->has_to ? query->to_ns : UINT64_MAX;

	profile->live_ns = larger(profile->live_ns, charge_live_at(heap, measure, to_ns, 1));
	if (query->has_from)
		profile->live_from_ns =
			larger(profile->live_from_ns, charge_live_at(heap, measure, query->from_ns, -1));
}

void heap_merge(struct merge *merge)
{
	struct heap heap = heap_open(merge, RAW_HEAP);

	merge->sampled = heap.sampled_rows.count;
	/* Even if no sampled block is live: those that were passed over may be. */
	merge->profile->estimated[METRIC_LIVE] |= merge->sampled;
	merge->profile->estimated[METRIC_PEAK] |= merge->sampled;
	merge_allocation(&heap);
	merge_end_and_peak(&heap);
	merge_live(&heap, RAW_HEAP);
	heap_close(&heap);

	heap = heap_open(merge, RAW_MAPPED);
	merge_live(&heap, RAW_MAPPED);
	heap_close(&heap);
}
