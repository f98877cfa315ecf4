#include "retainers/inventory.h"

#include "os/pool.h"
#include "record/blocks.h"

#include <string.h>
#include <sys/param.h>

enum { WINDOW = 1 << 16, PLACES = WINDOW / ITEM_GRAIN, WORD_BITS = 64 };

/* A page in which blocks start. */
struct page {
	uint64_t number;
	uint32_t first;
};

/* Blocks come a window at a time, and are sorted by putting each in its place. */
struct sorter {
	struct inventory *inventory;
	size_t (*usable_size)(void *);
	uint64_t window;
	uint64_t probed_page;
	bool probed_readable;
	uint64_t filled[PLACES / WORD_BITS];
	struct item places[PLACES];
};

static bool page_is_readable(struct sorter *sorter, uintptr_t address)
{
	if (sorter->probed_page != address / ARCH_PAGE) {
		sorter->probed_page = address / ARCH_PAGE;
		sorter->probed_readable = sys_readable(address);
	}
	return sorter->probed_readable;
}

/* The allocator may keep the size just before the block. */
static void measure(struct sorter *sorter, struct item *item)
{
	uintptr_t start = item_start(item);

	if (item->huge || !page_is_readable(sorter, start - 1) || !page_is_readable(sorter, start))
		return;

	size_t usable = MAX(sorter->usable_size((void *)start), (size_t)item->low_size);

	item->extra = (uint16_t)~MIN(usable - item->low_size, ITEM_LARGEST_SLACK);
	item->readable = usable <= ARCH_PAGE && page_is_readable(sorter, start + MAX(usable, 1) - 1);
}

static void append(struct sorter *sorter, struct item item)
{
	struct inventory *inventory = sorter->inventory;
	uint64_t page = item_start(&item) / ARCH_PAGE;

	measure(sorter, &item);
	if (!inventory->page_count || inventory->pages[inventory->page_count - 1].number != page)
		inventory->pages[inventory->page_count++] = (struct page){ page, inventory->count };
	inventory->items[inventory->count++] = item;
}

static void flush(struct sorter *sorter)
{
	for (size_t i = 0; i < PLACES / WORD_BITS; i++)
		for (; sorter->filled[i]; sorter->filled[i] &= sorter->filled[i] - 1)
			append(sorter, sorter->places[i * WORD_BITS + (size_t)__builtin_ctzll(sorter->filled[i])]);
}

static void sort_block(struct block *block, void *context)
{
	struct sorter *sorter = context;
	size_t place = block->address % WINDOW / ITEM_GRAIN;

	if (sorter->window != block->address / WINDOW)
		flush(sorter);
	sorter->window = block->address / WINDOW;
	sorter->filled[place / WORD_BITS] |= 1ULL << place % WORD_BITS;
	sorter->places[place] = (struct item){ .grain = block->address / ITEM_GRAIN,
					       .huge = block->size > UINT32_MAX,
					       .extra = (uint16_t)~(block->size >> 32),
					       .low_size = (uint32_t)block->size,
					       .row = block->row };
}

static void count_block(struct block *, void *count)
{
	++*(uint64_t *)count;
}

/* Only as much is touched as is needed. */
static bool make_room(struct inventory *inventory, uint64_t count)
{
	inventory->room = count + 1;
	inventory->items = count < UINT32_MAX ? pool_take(inventory->room * sizeof(struct item)) : nullptr;
	inventory->pages = pool_take(inventory->room * sizeof(struct page));
	return inventory->items && inventory->pages;
}

bool inventory_take(struct inventory *inventory, size_t (*usable_size)(void *))
{
	uint64_t count = 0;

	*inventory = (struct inventory){};
	blocks_each(count_block, &count);

	struct sorter *sorter = make_room(inventory, count) ? pool_take(sizeof(*sorter)) : nullptr;

	if (!sorter)
		return false;
	sorter->inventory = inventory;
	sorter->usable_size = usable_size;
	blocks_each(sort_block, sorter);
	flush(sorter);
	pool_give(sorter, sizeof(*sorter));
	inventory->pages[inventory->page_count] = (struct page){ UINT64_MAX, inventory->count };
	if (inventory->count) {
		inventory->lowest = item_start(inventory->items);
		inventory->span = item_end(&inventory->items[inventory->count - 1]) + 1 - inventory->lowest;
	}
	return true;
}

void inventory_drop(struct inventory *inventory)
{
	pool_give(inventory->items, inventory->room * sizeof(struct item));
	pool_give(inventory->pages, inventory->room * sizeof(struct page));
}

/* The last page that is not above `number`, or else the first. Most of a heap has blocks in every page. */
static const struct page *find_page(struct inventory *inventory, uint64_t number)
{
	const struct page *page = inventory->pages;
	uint64_t guess = inventory->last_page + (number - page[inventory->last_page].number);

	if (guess < inventory->page_count && page[guess].number == number)
		return &page[guess];
	for (size_t left = inventory->page_count; left > 1; left -= left / 2)
		page += page[left / 2].number <= number ? left / 2 : 0;
	inventory->last_page = (uint32_t)(page - inventory->pages);
	return page;
}

/* A page's blocks are mostly of like size, so a guess by proportion is close. */
struct item *inventory_near(struct inventory *inventory, uintptr_t address)
{
	if (!inventory->count || address <= inventory->lowest)
		return inventory->items;

	const struct page *page = find_page(inventory, address / ARCH_PAGE);
	uint64_t offset = MIN(address - page->number * ARCH_PAGE, ARCH_PAGE - 1);

	return &inventory->items[page->first + (page[1].first - page->first) * offset / ARCH_PAGE];
}

struct item *inventory_from(const struct inventory *inventory, struct item *near, uintptr_t address)
{
	struct item *item = near, *end = inventory->items + inventory->count;

	if (!inventory->count || address <= inventory->lowest)
		return inventory->items;
	while (item_start(item) > address)
		item--;
	while (item + 1 < end && item_start(item + 1) <= address)
		item++;
	return address < item_end(item) || address == item_start(item) ? item : item + 1;
}
