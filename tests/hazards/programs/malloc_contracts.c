/* Relies on the corners of glibc's allocator: zero sizes, overflow, failed realloc, alignment.
 * Every entry point must give the same results and error codes as it does unwrapped. */
#include "hazard.h"
#include <malloc.h>

static volatile size_t too_big = SIZE_MAX / 2 + 1, nothing = 0;

#define CHECK_REFUSED(call)                                                                                            \
	do {                                                                                                           \
		errno = 0;                                                                                             \
		CHECK(!opaque(call) && errno == ENOMEM, "%s did not fail with ENOMEM", #call);                         \
	} while (0)

static void check_and_free(void *block, size_t alignment, size_t size)
{
	CHECK(block && (uintptr_t)opaque(block) % alignment == 0, "not aligned to %zu", alignment);
	CHECK(malloc_usable_size(block) >= size, "usable size below %zu", size);
	memset(block, 0xa5, malloc_usable_size(block));
	free(opaque(block));
}

static void check_alignment(size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);
	void *block = nullptr;
	CHECK(posix_memalign(&block, 3, size) == EINVAL, "accepted an alignment of 3");
	CHECK(posix_memalign(&block, 256, size) == 0, "posix_memalign failed");
	check_and_free(block, 256, size);
	check_and_free(aligned_alloc(64, size), 64, size);
	check_and_free(memalign(1024, size), 1024, size);
	check_and_free(valloc(size), page, size);
	check_and_free(pvalloc(size), page, page);
	check_and_free(malloc(nothing), 8, 0);
}

static void check_resizing(size_t size)
{
	char *volatile block = calloc(size, 1);
	CHECK(block && !block[0] && !block[size - 1], "calloc did not clear");
	block[size - 1] = 'z';
	CHECK_REFUSED(malloc(too_big));
	CHECK_REFUSED(calloc(too_big, 2));
	CHECK_REFUSED(realloc(block, too_big));
	CHECK_REFUSED(reallocarray(block, too_big, 2));
	block = reallocarray(block, size, 3);
	CHECK(block && block[size - 1] == 'z', "resizing lost the contents");
	CHECK(!opaque(realloc(block, nothing)), "realloc to zero returned a block");
	check_and_free(realloc(opaque(nullptr), size), 16, size);
	free(opaque(nullptr));
}

int main(void)
{
	for (size_t round = 0; within(0.35); round++) {
		check_alignment(64 << round % 12);
		check_resizing(64 << round % 12);
	}
	return ok();
}
