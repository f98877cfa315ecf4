/* The live blocks in order of address, each to be found by any address inside it.
 * Context: inside the profiler, with all other threads still. */
#ifndef PROF_INVENTORY_H
#define PROF_INVENTORY_H

#include "os/sys.h"

enum { ITEM_GRAIN = 8, ITEM_LARGEST_SLACK = UINT16_MAX - 1 };

/* Small, since touching fresh memory is much of what the search costs. */
struct item {
	uint64_t grain : ARCH_ADDRESS_BITS - 3; /* the address, in ITEM_GRAIN */
	uint64_t readable : 1;			/* small, and known to be readable throughout */
	uint64_t pointed_to : 1, reached : 1;
	uint64_t huge : 1;

	/* The usable bytes beyond the size, or the high bits of a huge size. Inverted, and so never zero: this table
	 * must not look as if it held a block. */
	uint64_t extra : 16;
	uint32_t low_size;
	union {
		uint32_t row;	 /* until it is reached */
		uint32_t holder; /* forest.h */
	};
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
	return (uintptr_t)item->grain * ITEM_GRAIN;
}

static inline uint64_t item_size(const struct item *item)
{
	return item->low_size | (UNLIKELY(item->huge) ? (uint64_t)(uint16_t)~item->extra << 32 : 0);
}

static inline uintptr_t item_end(const struct item *item)
{
	return item_start(item) + item_size(item);
}

static inline uintptr_t item_usable_end(const struct item *item)
{
	return item_end(item) + (item->huge ? 0 : (uint16_t)~item->extra);
}

static inline bool inventory_spans(const struct inventory *inventory, uintptr_t address)
{
	return address - inventory->lowest < inventory->span;
}

#endif
