/* A recording as it was at an earlier time. See Note [History and peak]. */
#include "base/alloc.h"
#include "model/load.h"

enum { MS = 1000000, SHORTEST_IDLE_NS = 20 * MS };

/* When the process fell idle between two censuses, or 0 if it did not. */
static uint64_t idle_since(const struct raw_census *before, const struct raw_census *after)
{
	int32_t interval_ms = (int32_t)(after->due_ms - (uint32_t)(before->usage.time_ns / MS));
	uint64_t due_ns = before->usage.time_ns + (uint64_t)interval_ms * MS;

	if (!after->due_ms || interval_ms <= 0)
		return 0;
	return less(after->usage.time_ns, due_ns) >
			       larger(SHORTEST_IDLE_NS, less(usage_cpu_ns(&after->usage), usage_cpu_ns(&before->usage)))
		       ? due_ns
		       : 0;
}

static struct raw_census final_state(const struct merge *merge, struct raw_census last)
{
	const struct raw_header *header = &merge->recording.header;
	uint64_t rounding = less(last.heap_usable, last.heap);

	last.number++;
	last.due_ms = header->control.switches & RAW_CENSUS_OFF ? 0 : header->census_due_ms;
	last.usage.time_ns = less(merge->source->end_ns, merge->source->start_ns);
	last.heap = whole((double)header->heap.now);
	last.heap_usable = last.heap + rounding;
	last.mapped = whole((double)header->mapped.now);
	return last;
}

void censuses_add_idle(struct merge *merge)
{
	struct recording *recording = &merge->recording;
	typeof(recording->censuses) taken = recording->censuses;
	struct raw_census before = { .usage = recording->header.at_start };

	recording->censuses = (typeof(taken)){};
	for (size_t i = 0; i <= taken.count; i++) {
		struct raw_census census = i < taken.count ? taken.items[i] : final_state(merge, before), copy = census;

		copy.usage.time_ns = idle_since(&before, &census);
		if (copy.usage.time_ns) {
			vec_push(&recording->censuses, copy);
			vec_push(&merge->idle, (struct idle){ copy.usage.time_ns, census.usage.time_ns });
		}
		if (i < taken.count)
			vec_push(&recording->censuses, census);
		merge->ends_idle = copy.usage.time_ns;
		before = census;
	}
	vec_free(&taken);
}

bool censuses_was_idle(const struct merge *merge, uint64_t run_ns)
{
	uint64_t time_ns = less(run_ns, merge->source->start_ns);

	vec_each(idle, &merge->idle)
		if (idle->from_ns <= time_ns && time_ns <= idle->to_ns)
			return true;
	return false;
}

size_t censuses_until(const struct merge *merge, uint64_t run_ns)
{
	size_t low = 0, high = merge->recording.censuses.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (merge->source->start_ns + merge->recording.censuses.items[middle].usage.time_ns <= run_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int64_t *censuses_live(const struct recording *recording, size_t taken)
{
	int64_t *live = xcalloc(recording->rows.count, sizeof(*live));

	if (!taken)
		return live;

	uint32_t number = recording->censuses.items[taken - 1].number;

	vec_each(record, &recording->history)
		if (record->census <= number)
			live[record->row] = record->live;
	for (size_t i = 0; i < recording->rows.count; i++)
		if (recording->rows.items[i].census < number)
			live[i] = recording->rows.items[i].live;
	return live;
}

bool censuses_total_binds(const struct merge *merge, enum raw_measure measure)
{
	return measure == RAW_HEAP && merge->sampled;
}
