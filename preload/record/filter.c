#include "record/filter.h"

#include <sys/mman.h>

BULKY alignas(ARCH_PAGE) uint8_t filter_cells[1 << FILTER_BITS];

static ALWAYS_INLINE void change(const void *address, int by)
{
	uint8_t *cell = filter_cell(address), old = __atomic_load_n(cell, __ATOMIC_RELAXED), held;

	do {
		uint8_t count = old & FILTER_SINGLE ? 1 : old & FILTER_STUCK;

		if (count == FILTER_STUCK)
			return;
		held = count ? (uint8_t)(count + by) : filter_single(address);
	} while (!__atomic_compare_exchange_n(cell, &old, (old & FILTER_OPEN) | held, true, __ATOMIC_RELAXED,
					      __ATOMIC_RELAXED));
}

void filter_add(const void *address)
{
	change(address, 1);
}

void filter_remove(const void *address)
{
	change(address, -1);
}

void filter_open(void)
{
	typedef uint64_t __attribute__((may_alias)) cells;
	const uint64_t all_open = FILTER_OPEN * 0x0101010101010101ULL;
	cells *words = (cells *)filter_cells;

	sys(madvise, filter_cells, sizeof(filter_cells), MADV_POPULATE_WRITE);
	ADD(sys_own_memory, sizeof(filter_cells));
	for (size_t i = 0; i < sizeof(filter_cells) / sizeof(*words); i++)
		__atomic_or_fetch(&words[i], i ? all_open : all_open << 8, __ATOMIC_RELAXED);
}

void filter_forget(void)
{
	sys(madvise, filter_cells, sizeof(filter_cells), MADV_DONTNEED);
}
