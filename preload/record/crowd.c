#include "record/crowd.h"

#include <stdlib.h>
#include <sys/param.h>

static constexpr uint64_t SHORTEST_ROUND_NS = 10 * NS_PER_MS;

enum {
	HARMLESS_BYTES = 32 << 10,
	HARMLESS_PER_PEAK = 16,
	NS_PER_THREAD = 100000, /* some three hundred times what it costs to look at one */
	LOWEST_BITS = 7,
	UNCHECKED_PER_REPORTED = 32,
};

static struct round {
	uint64_t end_ns;
	uint32_t most_threads; /* more than these end it early */
	uint64_t heights;      /* a bit for each that has had its look */
} __attribute__((aligned(ARCH_CACHE_LINE))) current;

static struct last_look {
	struct lock lock;
	int64_t reported, hidden;
	int64_t highest; /* of all looks */
} __attribute__((aligned(ARCH_CACHE_LINE))) last;

bool crowd_hides_much(int64_t most_hidden)
{
	return most_hidden > MAX(header->heap.peak / HARMLESS_PER_PEAK, HARMLESS_BYTES);
}

/* The thread may be running, so we work on copies, and may count twice what it is just handing on. That must be little.
 * One that has more than it may hide is about to report by itself. */
static void add_thread(struct slot *slot, void *sum)
{
	struct level change = slot->heap.unreported;
	const struct tally counts = *slot->tally;

	if (llabs(level_growth(&change)) > BATCH_BYTES || counts.freed_until_report < 0)
		return;
	heap_thread_add_tally(&counts, &change);
	level_add(sum, &change);
}

/* With the lock. Leaves `live` alone if another lock cannot be had.
 * What is reported meanwhile may be in the sum too, or be missing from it, so we take the lower result. The empty
 * report waits for any that is half made. */
static void add_up(int64_t *live, int64_t most_hidden)
{
	struct level sum = {}, before;

	if (!level_report(&sum, most_hidden, &before) || !slots_each(add_thread, &sum))
		return;

	struct level after = level_with(&(struct level){});
	int64_t reported = level_bytes(&after);

	level_add(&before, &sum);
	level_add(&after, &sum);
	*live = MIN(level_bytes(&before), level_bytes(&after));
	PUBLISH(last.hidden, level_bytes(&after) - reported);
	PUBLISH(last.reported, reported);
	PUBLISH(last.highest, MAX(last.highest, *live));
}

/* Four bits for each doubling. Bit 0 is for no height, or too little. */
static uint64_t bit_of(int64_t height, uint32_t threads)
{
	if (height >> LOWEST_BITS <= 0 || height * threads < HARMLESS_BYTES)
		return 1;

	int doublings = 63 - __builtin_clzll((uint64_t)height);

	return 1ULL << MIN(1 + 4 * (doublings - LOWEST_BITS) + (height >> (doublings - 2) & 3), 63);
}

/* Or the heap would be gone before the look is over. */
static void await_look(void)
{
	if (PEEK(last.lock.held) && lock_take(&last.lock))
		lock_release(&last.lock);
}

int64_t crowd_look(int64_t height, int64_t most_hidden)
{
	uint32_t threads = header->threads_alive;

	if (!crowd_hides_much(most_hidden))
		return 0;

	uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC_COARSE), bit = bit_of(height, threads);

	if (now_ns >= PEEK(current.end_ns) || threads > PEEK(current.most_threads)) {
		PUBLISH(current.most_threads, threads + threads / 4);
		PUBLISH(current.end_ns, MAX(PEEK(current.end_ns), now_ns + SHORTEST_ROUND_NS));
		PUBLISH(current.heights, bit | 1);
	} else if (PEEK(current.heights) & bit || __atomic_fetch_or(&current.heights, bit, __ATOMIC_RELAXED) & bit) {
		if (bit != 1)
			await_look();
		return 0;
	}
	ADD(current.end_ns, (uint64_t)threads * NS_PER_THREAD);
	if (!lock_take(&last.lock))
		return 0;

	int64_t live = 0;

	add_up(&live, most_hidden);
	lock_release(&last.lock);
	return live;
}

int64_t crowd_last_hidden(void)
{
	return crowd_hides_much(batch_most_hidden()) ? PEEK(last.hidden) : 0;
}

/* Hidden blocks may have gone unseen since, so only frees are allowed for. */
static int64_t allowance(int64_t hidden)
{
	return hidden < -BATCH_BYTES ? hidden : 0;
}

int64_t crowd_correct(int64_t reported)
{
	return MAX(reported + allowance(crowd_last_hidden()), 0);
}

/* A new height may be made of frees that were not reported. A fall may be those that we had allowed for. Others may
 * have reported or looked since our own report, so what is judged is read anew, and is what comes out in `live`. */
static bool is_doubtful(int64_t *live)
{
	int64_t hidden = allowance(LOAD(last.hidden));
	const struct level whole = level_with(&(struct level){});
	int64_t reported = level_bytes(&whole), margin = reported / UNCHECKED_PER_REPORTED + BATCH_BYTES;

	*live = MAX(reported + hidden, 0);
	return *live > MAX(PEEK(last.highest) + margin, header->heap.peak) ||
	       (hidden && reported < PEEK(last.reported) - margin);
}

int64_t crowd_check(int64_t reported, int64_t most_hidden)
{
	int64_t live = reported;

	if (!crowd_hides_much(most_hidden) || !is_doubtful(&live) || !lock_take(&last.lock))
		return live;
	if (is_doubtful(&live))
		add_up(&live, most_hidden);
	lock_release(&last.lock);
	return live;
}

void crowd_forget(void)
{
	current = (struct round){};
	last = (struct last_look){};
}
