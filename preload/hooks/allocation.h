/* What the hooks of malloc, operator new and mallocx share: the fast path, and the ways into the slow one.
 * The inline functions must be called from the hook itself, since they look at its caller.
 * Context: inside malloc. */
#ifndef PROF_ALLOCATION_H
#define PROF_ALLOCATION_H

#include "record/filter.h"
#include "record/heap.h"
#include "record/heir.h"
#include "run/guest.h"
#include "run/jemalloc.h"
#include "run/real.h"
#include "run/sanitizer.h"

#define STRATUM() arch_call_site_hash()

/* Records a block that the tally would not take, or a failure. Returns the block. */
void *allocation_record(void *block, size_t size, uint32_t stratum, enum raw_entry entry);
void *allocation_malloc_slowly(size_t size, uint32_t stratum, enum raw_entry entry);
void allocation_free_slowly(void *block);
void allocation_free_and_report(void *block);
void allocation_report_tally(void);

bool allocation_may_be_followed(const void *block);

/* The block is certainly not one that we follow. */
static ALWAYS_INLINE bool allocation_is_only_tallied(const void *block)
{
	return heap_is_sampled && (LIKELY(!filter_may_hold(block)) || !allocation_may_be_followed(block));
}

/* Note [jemalloc's short way]
 * The size tells a new block's footprint, and a counter that of a freed one. jemalloc does not call itself, so nothing
 * is set around the call. The slow paths begin with this, since a test for it in the hooks would tax glibc's users. */
static ALWAYS_INLINE bool allocation_has_short_way(void)
{
	return LIKELY(allocator.freed_counter) && LIKELY(heap_is_sampled);
}

static ALWAYS_INLINE bool allocation_jemalloc_may_free(const void *block)
{
	return allocation_has_short_way() && LIKELY(filter_is_empty_at(block));
}

/* Books the free of a block that the caller is about to hand to the allocator. */
void allocation_forget(void *block);

/* Then a hook must only jump to the next: Note [Sanitizers]. The first test is one that allocation_begin() makes
 * anyway. */
static ALWAYS_INLINE bool allocation_is_left_alone(void)
{
	return UNLIKELY(!allocator.malloc) && sanitizer_has_the_heap();
}

/* Call the allocator between these two. `outermost` is false if the allocator is calling itself. */
static inline bool allocation_begin(void)
{
	bool outermost = !self.forwarding;

	if (UNLIKELY(!allocator.malloc) && guest_enter())
		guest_leave();
	self.forwarding = true;
	return outermost;
}

static ALWAYS_INLINE void *allocation_end(bool outermost, void *block, size_t size, uint32_t stratum,
					  enum raw_entry entry)
{
	if (UNLIKELY(!outermost))
		return block;
	self.forwarding = false;

	bool plain = entry != RAW_ALIGNED && entry != RAW_REALLOC && entry != RAW_REALLOC_STEP;
	size_t footprint = !block ? 0 : plain ? real_new_footprint(block, size) : real_footprint(block);

	heir_claim(block);
	if (UNLIKELY(!block || !tally_allocation(size, footprint, stratum)))
		return allocation_record(block, size, stratum, entry);
	if (entry == RAW_ALIGNED && footprint > size) /* it may be many times its size */
		tally_hasten(footprint - size);
	return block;
}

/* The body of a hook whose `call` makes a block of `size` bytes. */
#define ALLOCATE(call, size, entry) ALLOCATE_IN(STRATUM(), call, size, entry)

/* The same for a function that a hook has passed its stratum to. */
#define ALLOCATE_IN(stratum, call, size, entry)                                                                        \
	(allocation_is_left_alone() ? (call) : ({                                                                      \
		bool outermost = allocation_begin();                                                                   \
		allocation_end(outermost, call, size, stratum, entry);                                                 \
	}))

/* For a block from allocator.fast_malloc. */
static ALWAYS_INLINE void *allocation_count_fast(void *block, size_t size, enum raw_entry entry)
{
	size_t stratum = STRATUM();

	if (LIKELY(tally_allocation(size, glibc_footprint(block), stratum)))
		return block;
	return allocation_record(block, size, stratum, entry);
}

static ALWAYS_INLINE void allocation_free(void *block)
{
	if (UNLIKELY(!filter_lets_by(block)))
		allocation_free_slowly(block);
	else if (UNLIKELY(!tally_free(glibc_footprint_to_free(block))))
		allocation_free_and_report(block);
	else
		allocator.free(block);
}

/* A realloc is a free and an allocation. The old block leaves the table first, since another thread may get its
 * address at once, and goes back if the call fails. */
struct resize {
	struct release release;
	bool outermost, detached;
};

enum raw_entry allocation_kind_of_resize(size_t old_footprint, size_t size);
void allocation_begin_resize(struct resize *resize, void *block);
void *allocation_end_resize(struct resize *resize, void *moved, size_t size, uint32_t stratum);

#endif
