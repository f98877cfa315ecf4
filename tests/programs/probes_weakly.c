/* Looks for jemalloc through one weak reference, and then calls its other functions. With -DLIBRARY, a library that
 * looks in its constructor. */
#include <stdio.h>
#include <stdlib.h>

[[gnu::weak]] void *mallocx(size_t size, int flags);
[[gnu::weak]] void sdallocx(void *block, size_t size, int flags);
[[gnu::weak]] size_t nallocx(size_t size, int flags);

void use_library(void);

#ifdef LIBRARY
static bool found;

[[gnu::constructor]] static void look(void)
{
	found = mallocx;
}

void use_library(void)
{
	if (found)
		sdallocx(mallocx(8, 0), 8, 0);
}
#else
int main(void)
{
	use_library();
	printf("%zu\n", mallocx ? nallocx(8, 0) : 0);
}
#endif
