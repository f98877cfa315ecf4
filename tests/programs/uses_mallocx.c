/* Leaves known heaps through each member of jemalloc's own interface. */
#include "chores.h"

enum { BLOCKS = 10000, ALIGNED_TO_64 = 6, ZEROED = 0x40 };

void *mallocx(size_t size, int flags);
void *rallocx(void *block, size_t size, int flags);
size_t xallocx(void *block, size_t size, size_t extra, int flags);
void dallocx(void *block, int flags);
void sdallocx(void *block, size_t size, int flags);

CENTRE void keep_plain(void)
{
	used(mallocx(2000, ZEROED));
}

CENTRE void keep_aligned(void)
{
	used(mallocx(3000, ALIGNED_TO_64));
}

CENTRE void keep_resized(void)
{
	used(rallocx(mallocx(100, 0), 4000, 0));
}

CENTRE void keep_unextended(void)
{
	xallocx(mallocx(2500, 0), 1000000, 0, 0);
}

CENTRE void keep_nothing(void)
{
	dallocx(mallocx(1000, 0), 0);
	sdallocx(used(malloc(1000)), 1000, 0);
	free(mallocx(1000, 0));
}

int main(void)
{
	for (int i = 0; i < BLOCKS; i++) {
		keep_plain();
		keep_aligned();
		keep_resized();
		keep_unextended();
		keep_nothing();
	}
	return 0;
}
