// Allocates 1,000 blocks of 4,096 bytes through each entry point, in a function named for it, and keeps one of them.
// Given numbers, it allocates instead at the end of that many calls, for each in turn.
#include "chores.h"

#include <cstring>
#include <malloc.h>
#include <new>

enum { SIZE = 4096, TIMES = 1000 };

static constexpr std::align_val_t wide{ 256 };

#define ENTRY(name, make, drop)                                                                                        \
	CENTRE void by_##name()                                                                                        \
	{                                                                                                              \
		for (int i = 1; i <= TIMES; i++) {                                                                     \
			void *block = nullptr;                                                                         \
			block = used(make);                                                                            \
			strcpy(static_cast<char *>(block), "the program's secret");                                    \
			if (used(block) && i < TIMES)                                                                  \
				(drop);                                                                                \
		}                                                                                                      \
	}

#define EACH_ENTRY(X)                                                                                                  \
	X(malloc, malloc(SIZE), free(block))                                                                           \
	X(calloc, calloc(SIZE / 8, 8), free(block))                                                                    \
	X(realloc, realloc(used(nullptr), SIZE), used(realloc(block, 0)))                                              \
	X(reallocarray, reallocarray(used(nullptr), SIZE / 8, 8), free(block))                                         \
	X(posix_memalign, posix_memalign(&block, 64, SIZE) ? nullptr : block, free(block))                             \
	X(aligned_alloc, aligned_alloc(64, SIZE), free(block))                                                         \
	X(memalign, memalign(64, SIZE), free(block))                                                                   \
	X(valloc, valloc(SIZE), free(block))                                                                           \
	X(pvalloc, pvalloc(SIZE), free(block))                                                                         \
	X(new, operator new(SIZE), operator delete(block))                                                             \
	X(new_array, operator new[](SIZE), operator delete[](block))                                                   \
	X(sized, operator new(SIZE), operator delete(block, SIZE))                                                     \
	X(sized_array, operator new[](SIZE), operator delete[](block, SIZE))                                           \
	X(nothrow, operator new(SIZE, std::nothrow), operator delete(block, std::nothrow))                             \
	X(nothrow_array, operator new[](SIZE, std::nothrow), operator delete[](block, std::nothrow))                   \
	X(aligned, operator new(SIZE, wide), operator delete(block, wide))                                             \
	X(aligned_array, operator new[](SIZE, wide), operator delete[](block, wide))                                   \
	X(aligned_sized, operator new(SIZE, wide), operator delete(block, SIZE, wide))                                 \
	X(aligned_sized_array, operator new[](SIZE, wide), operator delete[](block, SIZE, wide))                       \
	X(aligned_nothrow, operator new(SIZE, wide, std::nothrow), operator delete(block, wide, std::nothrow))         \
	X(aligned_nothrow_array, operator new[](SIZE, wide, std::nothrow), operator delete[](block, wide, std::nothrow))

#define CALL(name, make, drop) by_##name();

extern "C" {
EACH_ENTRY(ENTRY)

CENTRE void descend(int calls)
{
	if (calls > 1)
		descend(calls - 1);
	else
		hold(3);
}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		descend(atoi(argv[i]));
	if (argc == 1) {
		EACH_ENTRY(CALL)
	}
	return 0;
}
