#include "record/batch.h"

#include "file/arena.h"

#include <sys/param.h>

enum {
	SHARED_PER_PEAK = 64,
	SMALLEST_SHARE = 256,
	SHARES_PER_BATCH = 8, /* looking at a tally takes no lock, but still costs some twenty allocations' overhead */
	LARGEST_BATCH = 1 << 20,
	UNSEEN_PER_PEAK = 256,
	MOST_RECENT_REPORTS = 256,
	REPORTS_PER_TICK = 16,
};

static int64_t share_of(int64_t bytes)
{
	uint32_t threads = header->threads_alive;

	return threads > 1 ? bytes / threads : bytes;
}

static int64_t share_of_peak(void)
{
	return share_of(header->heap.peak / SHARED_PER_PEAK);
}

static int64_t share_of_batch(void)
{
	return MAX(share_of(BATCH_BYTES), SMALLEST_SHARE);
}

int64_t batch_size(void)
{
	return MIN(MAX(share_of_peak(), MIN(SHARES_PER_BATCH * share_of_batch(), BATCH_BYTES)), LARGEST_BATCH);
}

int64_t batch_most_hidden(void)
{
	return (int64_t)(MAX(header->threads_alive, 1) - 1) * (batch_size() + BATCH_BYTES);
}

int64_t batch_unseen_growth(void)
{
	return MIN(header->heap.peak / UNSEEN_PER_PEAK, LARGEST_BATCH);
}

void batch_note_report(struct leeway *leeway)
{
	leeway->bytes = BATCH_BYTES;
	if (header->threads_alive > 1 && leeway->recent_reports < MOST_RECENT_REPORTS) {
		leeway->recent_reports++;
		leeway->bytes = MIN(MAX(share_of_peak(), share_of_batch()), BATCH_BYTES);
	}
}

void batch_note_tick(struct leeway *leeway)
{
	leeway->recent_reports -= MIN(leeway->recent_reports, REPORTS_PER_TICK);
}
