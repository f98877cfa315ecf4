/* Looks for jemalloc, C++ and MPI through weak references, and uses what it finds. So does the library (-DLIBRARY),
 * whose constructor has both look before any other code has run, unless it is built with -DLATE. */
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

[[gnu::weak]] void *mallocx(size_t size, int flags);
[[gnu::weak]] size_t nallocx(size_t size, int flags);
[[gnu::weak]] void *operator_new(size_t size) __asm__("_Znwm");
[[gnu::weak]] int MPI_Barrier(int group);

void look_in_executable(void);

static void look(void)
{
	bool has_jemalloc = mallocx, has_new = operator_new, has_mpi = MPI_Barrier;

	printf("%zu %d %d\n", has_jemalloc ? nallocx(8, 0) : 0, has_new && operator_new(8) ? 8 : 0, has_mpi);
}

#ifdef LIBRARY
[[gnu::constructor]] static void construct(void)
{
#ifdef LATE
	void *volatile first = malloc(1);

	free(first);
#endif
	look();
	look_in_executable();
}
#else
void look_in_executable(void)
{
	look();
}

int main(void)
{
	look();
#ifdef COPIES
	return !_r_debug.r_map;
#endif
}
#endif
