/* The heap blocks that we follow, by address. Each 64 KiB of address space has its own small table and lock, so blocks
 * that are near in the heap are near here, and threads with their own arenas share nothing. A process with one thread
 * takes no lock. Context: anywhere, but never twice at once on one thread. */
#ifndef PROF_BLOCKS_H
#define PROF_BLOCKS_H

#include "os/sys.h"
#include "shared/layout.h"

enum {
	BLOCK_HEAVIEST = UINT16_MAX,
	BLOCK_CLOCK_SHIFT = 23, /* a birth counts units of 2^23 ns, and wraps after nine minutes */
};

enum block_stage { BLOCK_NEW, BLOCK_UNSURE, BLOCK_YOUNG, BLOCK_OLD };

struct block {
	uintptr_t address;
	uint64_t size;
	uint32_t row;	 /* never 0 */
	uint32_t weight; /* how many blocks it stands for; 1 unless it is a sample */
	uint32_t birth;
	enum block_stage stage;
	uint32_t sampled; /* narrower fields would be spilled narrow and loaded wide, which stalls */
};

static inline uint32_t block_clock(uint64_t now_ns)
{
	return (uint32_t)(now_ns >> BLOCK_CLOCK_SHIFT) & UINT16_MAX;
}

/* Another thread's clock reading may be a little ahead of ours. */
static inline bool block_has_aged(uint32_t birth, uint32_t now)
{
	enum { YOUNG = (RAW_YOUNG_MS * NS_PER_MS >> BLOCK_CLOCK_SHIFT) + 1, AHEAD = 16 };

	return ((now - birth + AHEAD) & UINT16_MAX) >= YOUNG + AHEAD;
}

enum blocks_result { BLOCKS_ADDED, BLOCKS_REPLACED, BLOCKS_FULL };

/* A block already at that address was freed behind our back: it comes out in `stale`. */
enum blocks_result blocks_add(const struct block *block, struct block *stale);
bool blocks_remove(uintptr_t address, struct block *block);
bool blocks_may_hold(uintptr_t address); /* certain, unless its lock is refused */
void blocks_prefetch(uintptr_t address);

typedef void blocks_visitor(struct block *block, void *context);

/* Visits every block, a region at a time and the regions in rising order. Takes no lock: all threads must be still. */
void blocks_each(blocks_visitor *visitor, void *context);

void blocks_forget(void); /* after fork */

#endif
