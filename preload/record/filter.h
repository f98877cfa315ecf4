/* Tells free(), in one load, that an address is certainly not a block that we follow.
 * Each cell counts the followed blocks that map to it or, if there is just one, has a few more bits of its address.
 * Until sampling begins, the filter is shut and lets nothing by.
 * Context: anywhere. */
#ifndef PROF_FILTER_H
#define PROF_FILTER_H

#include "os/random.h"
#include "os/sys.h"

enum {
	FILTER_BITS = 17,
	FILTER_OPEN = 0x80,
	FILTER_SINGLE = 0x40,
	FILTER_STUCK = 0x3f, /* a count that got this far stays */
};

extern HIDDEN uint8_t filter_cells[1 << FILTER_BITS];

/* About address / 32, so that neighbours share a cache line, plus higher bits for blocks that are page-aligned. */
static inline uint8_t *filter_cell(const void *address)
{
	return &filter_cells[(uint32_t)(uintptr_t)address * 0x403U >> (32 - FILTER_BITS)];
}

/* False for null too: its cell is never opened. */
static inline bool filter_lets_by(const void *address)
{
	return *filter_cell(address) == FILTER_OPEN;
}

/* Where the filter is never opened, since the allocator is not glibc's. */
static inline bool filter_is_empty_at(const void *address)
{
	return !*filter_cell(address);
}

static inline uint8_t filter_single(const void *address)
{
	return FILTER_SINGLE | (uint8_t)((uintptr_t)address * GOLDEN_RATIO >> 58);
}

static inline bool filter_may_hold(const void *address)
{
	uint8_t held = *filter_cell(address) & ~FILTER_OPEN;

	return held && (held < FILTER_SINGLE || held == filter_single(address));
}

void filter_add(const void *address);
void filter_remove(const void *address);
void filter_open(void);
void filter_forget(void); /* after fork */

#endif
