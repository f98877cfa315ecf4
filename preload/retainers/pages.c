#include "retainers/pages.h"

#include "os/sys.h"

#include <fcntl.h>
#include <sys/param.h>

static constexpr uint64_t PRESENT_OR_SWAPPED = 3ULL << 62;

enum { FEW_PAGES = 8, BATCH = 4096 };

static BULKY struct {
	long pagemap;
	uint64_t last_readable;
	uint64_t entries[BATCH];
} pages;

void pages_begin(void)
{
	pages.pagemap = sys(openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
	pages.last_readable = UINT64_MAX;
}

void pages_end(void)
{
	if (pages.pagemap >= 0)
		sys(close, pages.pagemap);
}

static bool is_readable(uint64_t page)
{
	if (page != pages.last_readable && !sys_readable(page * ARCH_PAGE))
		return false;
	pages.last_readable = page;
	return true;
}

static bool read_pagemap(uint64_t first, uint64_t count)
{
	size_t size = count * sizeof(uint64_t);

	return count > FEW_PAGES && pages.pagemap >= 0 &&
	       sys(pread64, pages.pagemap, pages.entries, size, first * sizeof(uint64_t)) == (long)size;
}

void pages_each_readable(uintptr_t start, uintptr_t end, pages_visitor *visit, const void *context)
{
	for (uint64_t first = start / ARCH_PAGE; start < end && first * ARCH_PAGE < end; first += BATCH) {
		uint64_t count = MIN((end - 1) / ARCH_PAGE + 1 - first, BATCH);
		bool known = read_pagemap(first, count);

		for (uint64_t page = first; page < first + count; page++)
			if ((!known || pages.entries[page - first] & PRESENT_OR_SWAPPED) && is_readable(page))
				visit(MAX(page * ARCH_PAGE, start), MIN((page + 1) * ARCH_PAGE, end), context);
	}
}
