/* The C library's allocation functions. */
#include "hooks/allocation.h"

#include "run/thread.h"

#include <stdlib.h>
#include <sys/single_threaded.h>

EXPORT void *malloc(size_t size)
{
	void *block = allocator.fast_malloc(size);

	if (UNLIKELY(!block))
		return allocation_malloc_slowly(size, STRATUM(), RAW_MALLOC);
	return allocation_count_fast(block, size, RAW_MALLOC);
}

EXPORT void free(void *block)
{
	allocation_free(block);
}

/* libc starts some threads without our pthread_create, but never without calling this: Note [The tick's signal]. */
EXPORT void *calloc(size_t count, size_t size)
{
	if (UNLIKELY(__libc_single_threaded == threads_libc_has_claimed))
		threads_claim_signal();
	return ALLOCATE(NEXT(calloc)(count, size), count * size, RAW_CALLOC);
}

static ALWAYS_INLINE void *resize_block(void *block, size_t size)
{
	struct resize resize;

	allocation_begin_resize(&resize, block);
	return allocation_end_resize(&resize, NEXT(realloc)(block, size), size, STRATUM());
}

EXPORT void *realloc(void *block, size_t size)
{
	return resize_block(block, size);
}

/* libc's calls whichever realloc the program has, and would be counted twice. */
EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
	size_t total;

	if (allocator.is_bypassed)
		return NEXT(reallocarray)(block, count, size);
	return resize_block(block, __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
	int error;

	ALLOCATE((error = NEXT(posix_memalign)(result, alignment, size)) ? NULL : *result, size, RAW_ALIGNED);
	return error;
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
	return ALLOCATE(NEXT(aligned_alloc)(alignment, size), size, RAW_ALIGNED);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
	return ALLOCATE(NEXT(memalign)(alignment, size), size, RAW_ALIGNED);
}

EXPORT void *valloc(size_t size)
{
	return ALLOCATE(NEXT(valloc)(size), size, RAW_ALIGNED);
}

/* An allocator that lacks pvalloc leaves it to libc, whose block the allocator could not measure. */
EXPORT void *pvalloc(size_t size)
{
	__typeof__(pvalloc) *next = NEXT(pvalloc);

	return allocator.malloc && !real_in_allocator(next) ? next(size) : ALLOCATE(next(size), size, RAW_ALIGNED);
}
