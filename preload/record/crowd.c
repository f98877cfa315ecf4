#include "record/crowd.h"

#include <sys/param.h>

#define SHORTEST_ROUND_NS (10 * NS_PER_MS)

enum {
	HARMLESS_BYTES = 64 << 10,
	HARMLESS_PER_PEAK = 16,
	NS_PER_THREAD = 100000, /* some three hundred times what it costs to look at one */
	LOWEST_BITS = 7,
};

static struct round {
	uint64_t end_ns;
	uint32_t most_threads; /* more than these end it early */
	uint64_t heights;      /* a bit for each that has had its look */
} __attribute__((aligned(ARCH_CACHE_LINE))) current;

/* A thread hides at most a batch in its tally, and another in its slot. */
static bool may_hide_much(uint32_t threads)
{
	return (int64_t)threads * 2 * BATCH_BYTES > MAX(header->heap.peak / HARMLESS_PER_PEAK, HARMLESS_BYTES);
}

/* The thread may be running, so we work on copies, and may be off by what it was just doing. */
static void add_thread(struct slot *slot, void *sum)
{
	struct level change = slot->heap.unreported;
	const struct tally counts = *slot->tally;

	heap_thread_add_tally(&slot->heap, &counts, &change);
	level_add(sum, &change);
}

/* What is reported meanwhile may be in the sum too, or be missing from it, so the lower result is the safe one. The
 * empty report waits for any that is half made. */
static int64_t add_up(void)
{
	struct level sum = { 0 }, before;

	if (!level_report(&sum, &before))
		return 0;
	slots_each(add_thread, &sum);
	level_add(&before, &sum);

	const struct level after = level_with(&sum);

	return MIN(level_bytes(&before), level_bytes(&after));
}

/* Four bits for each doubling. Bit 0 is for no height, or too little. */
static uint64_t bit_of(int64_t height, uint32_t threads)
{
	if (height >> LOWEST_BITS <= 0 || height < HARMLESS_BYTES / 2 / threads)
		return 1;

	int doublings = 63 - __builtin_clzll((uint64_t)height);

	return 1ULL << MIN(1 + 4 * (doublings - LOWEST_BITS) + (height >> (doublings - 2) & 3), 63);
}

int64_t crowd_look(int64_t height)
{
	uint32_t threads = header->threads_alive;

	if (!may_hide_much(threads))
		return 0;

	uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC_COARSE), bit = bit_of(height, threads);

	if (now_ns >= PEEK(current.end_ns) || threads > PEEK(current.most_threads)) {
		PUBLISH(current.most_threads, threads + threads / 4);
		PUBLISH(current.end_ns, now_ns + SHORTEST_ROUND_NS);
		PUBLISH(current.heights, bit | 1);
	} else if (PEEK(current.heights) & bit || __atomic_fetch_or(&current.heights, bit, __ATOMIC_RELAXED) & bit) {
		return 0;
	}
	ADD(current.end_ns, (uint64_t)threads * NS_PER_THREAD);
	return add_up();
}

void crowd_forget(void)
{
	current = (struct round){ 0 };
}
