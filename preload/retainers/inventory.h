/* The live blocks in order of address, each to be found by any address inside it.
 * Context: inside the profiler, with all other threads still. */
#ifndef PROF_INVENTORY_H
#define PROF_INVENTORY_H

#include "os/sys.h"

enum { ITEM_SLACK_BITS = 16 };

struct item {
	uintptr_t inverted_address; /* so that this table never looks as if it held the block */
	uint64_t size : 61 - ITEM_SLACK_BITS;
	uint64_t slack : ITEM_SLACK_BITS; /* usable, beyond the size */
	uint64_t readable : 1;		  /* small, and known to be readable throughout */
	uint64_t pointed_to : 1, reached : 1;
	uint32_t row;
	uint32_t holder; /* forest.h */
};

struct inventory {
	struct item *items;
	uint32_t count, page_count, last_page;
	struct page *pages;
	uintptr_t lowest, span;
	size_t room;
};

/* False without memory. Drop it either way. */
bool inventory_take(struct inventory *inventory, size_t (*usable_size)(void *block));
void inventory_drop(struct inventory *inventory);

/* Where to start looking. It reads no item, so that the caller can fetch this one ahead of need. */
struct item *inventory_near(struct inventory *inventory, uintptr_t address);

/* The first block that ends above `address`, or starts at it; one past the last if there is none. */
struct item *inventory_from(const struct inventory *inventory, struct item *near, uintptr_t address);

static inline uintptr_t item_start(const struct item *item)
{
	return ~item->inverted_address;
}

static inline uintptr_t item_end(const struct item *item)
{
	return item_start(item) + item->size;
}

static inline uintptr_t item_usable_end(const struct item *item)
{
	return item_end(item) + item->slack;
}

static inline bool inventory_spans(const struct inventory *inventory, uintptr_t address)
{
	return address - inventory->lowest < inventory->span;
}

#endif
