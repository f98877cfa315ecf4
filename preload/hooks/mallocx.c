/* jemalloc's own interface. Without jemalloc these are hidden: see run/families.h. */
#include "hooks/allocation.h"

#include <sys/param.h>

enum { ALIGNMENT_BITS = 0x3f };

EXPORT void *mallocx(size_t size, int flags);
EXPORT void *rallocx(void *block, size_t size, int flags);
EXPORT size_t xallocx(void *block, size_t size, size_t extra, int flags);
EXPORT void dallocx(void *block, int flags);
EXPORT void sdallocx(void *block, size_t size, int flags);

/* jemalloc may be there without being the program's malloc, and then we could not measure its blocks. */
static bool is_counted(const void *next)
{
	static const void *known;

	if (next != known && allocator.malloc && real_in_allocator(next))
		known = next;
	return next == known;
}

static bool family_is_counted(void)
{
	return is_counted(NEXT(mallocx));
}

void *mallocx(size_t size, int flags)
{
	if (!family_is_counted())
		return NEXT(mallocx)(size, flags);
	return ALLOCATE(NEXT(mallocx)(size, flags), size, flags & ALIGNMENT_BITS ? RAW_ALIGNED : RAW_MALLOC);
}

void *rallocx(void *block, size_t size, int flags)
{
	struct resize resize;

	if (!family_is_counted())
		return NEXT(rallocx)(block, size, flags);
	allocation_begin_resize(&resize, block);
	return allocation_end_resize(&resize, NEXT(rallocx)(block, size, flags), size, STRATUM());
}

size_t xallocx(void *block, size_t size, size_t extra, int flags)
{
	struct resize resize;

	if (!family_is_counted())
		return NEXT(xallocx)(block, size, extra, flags);
	allocation_begin_resize(&resize, block);

	size_t usable = NEXT(xallocx)(block, size, extra, flags);

	allocation_end_resize(&resize, usable == resize.release.footprint ? nullptr : block, MIN(usable, size + extra),
			      STRATUM());
	return usable;
}

static void forget_if_counted(void *block)
{
	if (!self.forwarding && self.deleting != block && family_is_counted())
		allocation_forget(block);
}

void dallocx(void *block, int flags)
{
	forget_if_counted(block);
	NEXT(dallocx)(block, flags);
}

void sdallocx(void *block, size_t size, int flags)
{
	forget_if_counted(block);
	NEXT(sdallocx)(block, size, flags);
}
