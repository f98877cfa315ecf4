/* The C library's allocation functions. */
#include "hooks/allocation.h"

#include "run/thread.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <sys/single_threaded.h>

static ALWAYS_INLINE void *allocate(size_t size, enum raw_entry entry)
{
	void *block = allocator.fast_malloc(size);

	if (UNLIKELY(!block))
		return allocation_malloc_slowly(size, STRATUM(), entry);
	return allocation_count_fast(block, size, entry);
}

EXPORT void *malloc(size_t size)
{
	return allocate(size, RAW_MALLOC);
}

EXPORT void free(void *block)
{
	allocation_free(block);
}

static NOINLINE void *calloc_slowly(size_t count, size_t size, uint32_t stratum)
{
	return ALLOCATE_IN(stratum, NEXT(calloc)(count, size), count * size, RAW_CALLOC);
}

/* libc starts some threads without our pthread_create, but never without calling this: Note [The tick's signal]. */
EXPORT void *calloc(size_t count, size_t size)
{
	if (UNLIKELY(__libc_single_threaded == threads_libc_has_claimed))
		threads_claim_signal();

	void *block = allocator.fast_calloc(count, size);

	if (UNLIKELY(!block))
		return calloc_slowly(count, size, STRATUM());
	return allocation_count_fast(block, count * size, RAW_CALLOC);
}

static FLATTEN NOINLINE void *resize_followed(void *block, size_t size, uint32_t stratum)
{
	struct resize resize;

	if (allocation_is_left_alone())
		return NEXT(realloc)(block, size);
	allocation_begin_resize(&resize, block);
	return allocation_end_resize(&resize, NEXT(realloc)(block, size), size, stratum);
}

/* `was_tallied` is false for an inherited block. */
static ALWAYS_INLINE void *tally_resize(void *moved, size_t size, uint32_t stratum, size_t footprint,
					size_t old_footprint, bool was_tallied)
{
	if (LIKELY(moved || !size) && was_tallied && UNLIKELY(!tally_free(old_footprint)))
		allocation_report_tally();
	if (LIKELY(moved) && LIKELY(tally_allocation(size, footprint, stratum)))
		return moved;
	return allocation_record(moved, size, stratum, allocation_kind_of_resize(old_footprint, size));
}

static NOINLINE void *resize_carefully(void *block, size_t size, uint32_t stratum)
{
	if (self.forwarding || !allocation_is_only_tallied(block))
		return resize_followed(block, size, stratum);

	size_t old_footprint = real_footprint(block);
	bool inherited = heir_is_inherited(block);

	self.forwarding = true;

	void *moved = NEXT(realloc)(block, size);

	self.forwarding = false;
	heir_claim(moved);
	return tally_resize(moved, size, stratum, moved ? real_new_footprint(moved, size) : 0, old_footprint,
			    !inherited);
}

static NOINLINE void *resize_slowly(void *block, size_t size, uint32_t stratum)
{
	size_t footprint = real_class_of(size);

	if (UNLIKELY(!footprint) || !allocation_jemalloc_may_free(block))
		return resize_carefully(block, size, stratum);

	uint64_t freed = jemalloc_freed();
	void *moved = NEXT(realloc)(block, size);

	return tally_resize(moved, size, stratum, footprint, jemalloc_freed() - freed, true);
}

/* The filter lets a block by only with glibc's allocator, which does not call itself. */
static NOINLINE void *resize_unsampled(void *block, size_t size, uint32_t stratum)
{
	size_t old_footprint = glibc_footprint(block);
	void *moved = NEXT(realloc)(block, size);

	return tally_resize(moved, size, stratum, LIKELY(moved) ? glibc_footprint(moved) : 0, old_footprint, true);
}

static ALWAYS_INLINE void *resize_block(void *block, size_t size)
{
	if (!block)
		return allocate(size, RAW_FIRST_REALLOC);
	return filter_lets_by(block) ? resize_unsampled(block, size, STRATUM()) : resize_slowly(block, size, STRATUM());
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
	return resize_block(block, ckd_mul(&total, count, size) ? SIZE_MAX : total);
}

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
	int error;

	if (allocation_is_left_alone())
		return NEXT(posix_memalign)(result, alignment, size);
	ALLOCATE((error = NEXT(posix_memalign)(result, alignment, size)) ? nullptr : *result, size, RAW_ALIGNED);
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
	typeof(pvalloc) *next = NEXT(pvalloc);

	return allocator.malloc && !real_in_allocator(next) ? next(size) : ALLOCATE(next(size), size, RAW_ALIGNED);
}
