#include "retainers/mark.h"

#include "os/pool.h"
#include "retainers/forest.h"
#include "retainers/inventory.h"
#include "retainers/pages.h"

#include <sys/param.h>

static constexpr size_t WORD = sizeof(uintptr_t);

enum { READ_AHEAD = 8, PENDING = 16 };

typedef uintptr_t __attribute__((may_alias)) word;

/* A word of a block, whose target is still on its way into the cache. */
struct pending {
	uintptr_t address;
	struct item *near;
	uint32_t holder;
};

static struct marker {
	struct inventory inventory;
	uint32_t *queue; /* every block passes through once */
	uint32_t reached, scanned;
	struct pending pending[PENDING];
	uint32_t put_off, followed;
} marker;

static const word *first_word(uintptr_t start)
{
	return (const word *)round_up(start, WORD);
}

static struct item *first_block_from(uintptr_t address)
{
	return inventory_from(&marker.inventory, inventory_near(&marker.inventory, address), address);
}

static struct item *if_unreached_target(struct item *item, uintptr_t address)
{
	bool inside = item < marker.inventory.items + marker.inventory.count && item_start(item) <= address;

	return inside && !item->reached ? item : nullptr;
}

static struct item *unreached_target(const word *pointer)
{
	uintptr_t address = *pointer;

	return inventory_spans(&marker.inventory, address) ? if_unreached_target(first_block_from(address), address)
							   : nullptr;
}

static void reach(struct item *item, uint32_t holder)
{
	item->reached = true;
	item->holder = holder;
	marker.queue[marker.reached++] = (uint32_t)(item - marker.inventory.items);
}

static void reach_from_root(struct item *item, const struct raw_holder *root)
{
	reach(item, forest_add_to_root(root, item->row, item_size(item)));
}

/* glibc points to a free chunk by its header, whose first word is also the last of the block before. */
static bool is_next_chunk(const struct item *item, uintptr_t address)
{
	return address > item_start(item) && address % (2 * WORD) == 0 && address + WORD >= item_end(item);
}

static void scan_root(uintptr_t start, uintptr_t end, const void *context)
{
	const struct root *root = context;

	for (const word *pointer = first_word(start); (uintptr_t)(pointer + 1) <= end; pointer++) {
		struct item *item = unreached_target(pointer);

		if (!item || (root->flags & ROOT_HAS_CHUNKS && is_next_chunk(item, *pointer)))
			continue;

		struct raw_holder holder = root->holder;

		holder.frame += holder.frame ? (uintptr_t)pointer - root->start : 0;
		reach_from_root(item, &holder);
	}
}

static bool all_are_reached(void)
{
	return marker.reached == marker.inventory.count;
}

void mark_root(const struct root *root)
{
	const struct item *last = marker.inventory.items + marker.inventory.count;
	const struct item *item = root->flags & ROOT_MAY_BE_BLOCK ? last : first_block_from(root->start);
	uintptr_t start = root->start;

	for (; item < last && item_start(item) < root->end && !all_are_reached(); item++) {
		pages_each_readable(start, item_start(item), scan_root, root);
		start = item_usable_end(item);
	}
	if (!all_are_reached())
		pages_each_readable(start, root->end, scan_root, root);
}

static void follow_oldest(void)
{
	const struct pending *oldest = &marker.pending[marker.followed++ % PENDING];
	struct item *item =
		if_unreached_target(inventory_from(&marker.inventory, oldest->near, oldest->address), oldest->address);

	if (item)
		reach(item, forest_add(oldest->holder, item->row, item_size(item)));
}

static void scan_block(uintptr_t start, uintptr_t end, const void *context)
{
	const struct item *source = context;

	for (const word *pointer = first_word(start); (uintptr_t)(pointer + 1) <= end; pointer++) {
		uintptr_t address = *pointer;

		if (!inventory_spans(&marker.inventory, address))
			continue;
		if (marker.put_off - marker.followed == PENDING)
			follow_oldest();

		struct item *near = inventory_near(&marker.inventory, address);

		__builtin_prefetch(near, 1);
		marker.pending[marker.put_off++ % PENDING] = (struct pending){ address, near, source->holder };
	}
}

static ALWAYS_INLINE void read_block(const struct item *item, pages_visitor *scan)
{
	if (item->readable)
		scan(item_start(item), item_usable_end(item), item);
	else
		pages_each_readable(item_start(item), item_usable_end(item), scan, item);
}

static void scan_next_block(void)
{
	const struct item *items = marker.inventory.items;
	const uint32_t *next = &marker.queue[marker.scanned++];

	if (marker.scanned + 2 * READ_AHEAD <= marker.reached) {
		__builtin_prefetch(&items[next[2L * READ_AHEAD]]);
		__builtin_prefetch((const void *)item_start(&items[next[READ_AHEAD]]));
	}
	read_block(&items[*next], scan_block);
}

void mark_onwards(void)
{
	while (!all_are_reached()) {
		if (marker.scanned < marker.reached)
			scan_next_block();
		else if (marker.followed != marker.put_off)
			follow_oldest();
		else
			break;
	}
}

#define each_unreached(item)                                                                                           \
	for (struct item * (item) = marker.inventory.items; (item) < marker.inventory.items + marker.inventory.count;  \
	     (item)++)                                                                                                 \
		if (!(item)->reached)

void mark_rows(const struct raw_holder *holder, bool (*is_held)(uint32_t))
{
	each_unreached(item)
		if (is_held(item->row))
			reach_from_root(item, holder);
}

static void note_targets(uintptr_t start, uintptr_t end, const void *source)
{
	for (const word *pointer = first_word(start); (uintptr_t)(pointer + 1) <= end; pointer++) {
		struct item *item = unreached_target(pointer);

		if (item && item != source)
			item->pointed_to = true;
	}
}

/* On top go the blocks that not even a lost one points to, and then one of each cycle. */
static void mark_lost(void)
{
	const struct raw_holder lost = { .root = RAW_ROOT_LOST };

	each_unreached(item)
		read_block(item, note_targets);
	each_unreached(item)
		if (!item->pointed_to)
			reach_from_root(item, &lost);
	mark_onwards();
	each_unreached(item) {
		reach_from_root(item, &lost);
		mark_onwards();
	}
}

static bool clean_up(void)
{
	pages_end();
	pool_give(marker.queue, marker.inventory.room * sizeof(*marker.queue));
	inventory_drop(&marker.inventory);
	return forest_end();
}

bool mark_begin(size_t (*usable_size)(void *))
{
	marker = (struct marker){};
	pages_begin();
	if (forest_begin() && inventory_take(&marker.inventory, usable_size) &&
	    (marker.queue = pool_take(marker.inventory.room * sizeof(*marker.queue))))
		return true;
	clean_up();
	return false;
}

bool mark_finish(void)
{
	mark_onwards();
	mark_lost();
	return clean_up();
}
