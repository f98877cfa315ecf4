/* A recording as it was at an earlier time. See Note [History and peak]. */
#include "base/alloc.h"
#include "model/load.h"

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
