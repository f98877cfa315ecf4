#include "record/summit.h"

#include "record/crowd.h"

#include <sys/param.h>

enum { LARGE_PER_PEAK = 16, NOTABLE_PER_PEAK = 32 };

static struct summit {
	struct lock lock;
	int64_t live;
	int64_t to_beat; /* 0 until a large block has gone */
} summit;

static void mark(int64_t live)
{
	ADD(header->heap.peak_epoch, 1);
	summit.live = live;
	summit.to_beat = 0;
}

void summit_reach(int64_t live)
{
	if (!lock_take(&summit.lock))
		return;
	if (live >= MAX(summit.live, summit.to_beat) || header->threads_alive < 2)
		mark(live);
	lock_release(&summit.lock);
}

NOINLINE void summit_before_free(const struct level *unreported, size_t footprint)
{
	if (header->threads_alive < 2 || (int64_t)footprint < PEEK(summit.live) / LARGE_PER_PEAK)
		return;

	const struct level whole = level_with(unreported);
	int64_t live = MIN(crowd_correct(level_bytes(&whole)), header->heap.peak);

	if (live < PEEK(summit.to_beat) || !lock_take(&summit.lock))
		return;
	if (live > MAX(summit.live, summit.to_beat))
		mark(live);
	summit.to_beat = summit.live + summit.live / NOTABLE_PER_PEAK;
	lock_release(&summit.lock);
}

void summit_forget(void)
{
	summit = (struct summit){};
}
