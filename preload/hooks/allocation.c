#include "hooks/allocation.h"

#include "retainers/retainers.h"
#include "retainers/wipe.h"

static NOINLINE void wipe_from(void *block, size_t offset)
{
	wipe_pointers((uintptr_t)block + offset, (uintptr_t)block + real_usable_size(block));
}

static bool is_uninitialised(enum raw_entry entry)
{
	return entry != RAW_CALLOC && entry != RAW_REALLOC && entry != RAW_REALLOC_STEP;
}

/* Functions that take `surely_exact` are compiled once more for exact tracing, which then pays for no sampling. The
 * other copy must still ask, since entering may be what starts the library. */
static ALWAYS_INLINE void *record(void *block, size_t size, uint32_t stratum, enum raw_entry entry, bool surely_exact)
{
	struct slot *slot = guest_enter();

	if (UNLIKELY(!slot))
		return block;
	if (UNLIKELY(guest_lacks_unwinder))
		guest_load_unwinder(__builtin_return_address(0));
	if (LIKELY(block)) {
		const struct allocation allocation = { block,	size,		real_footprint(block),
						       stratum, (uint8_t)entry, __builtin_frame_address(0) };

		if (UNLIKELY(retainers_wanted) && is_uninitialised(entry))
			wipe_from(block, 0);
		heap_allocated(slot, &allocation, surely_exact || heap_is_exact);
	} else if (size) {
		slot->record->failed_allocations++;
	}
	guest_leave();
	return block;
}

static FLATTEN NOINLINE void *record_exactly(void *block, size_t size, enum raw_entry entry)
{
	return record(block, size, 0, entry, true);
}

static FLATTEN NOINLINE void *record_in_any_mode(void *block, size_t size, uint32_t stratum, enum raw_entry entry)
{
	return record(block, size, stratum, entry, false);
}

/* Hooks reach this by a tail call where they can, so that the walk starts in the program. */
NOINLINE void *allocation_record(void *block, size_t size, uint32_t stratum, enum raw_entry entry)
{
	return heap_is_exact ? record_exactly(block, size, entry) : record_in_any_mode(block, size, stratum, entry);
}

static NOINLINE void *malloc_carefully(size_t size, uint32_t stratum, enum raw_entry entry)
{
	if (allocation_is_left_alone())
		return NEXT(malloc)(size);

	bool outermost = allocation_begin();

	return allocation_end(outermost, allocator.malloc(size), size, stratum, entry);
}

NOINLINE void *allocation_malloc_slowly(size_t size, uint32_t stratum, enum raw_entry entry)
{
	if (!allocation_has_short_way() || UNLIKELY(!real_class_of(size)))
		return malloc_carefully(size, stratum, entry);

	void *block = allocator.malloc(size);

	if (LIKELY(block) && LIKELY(tally_allocation(size, real_class_of(size), stratum)))
		return block;
	return allocation_record(block, size, stratum, entry);
}

NOINLINE void allocation_report_tally(void)
{
	struct slot *slot = guest_enter();

	if (!slot)
		return;
	gauge_tally_ran_out(slot);
	guest_leave();
}

NOINLINE void allocation_free_and_report(void *block)
{
	allocation_report_tally();
	allocator.free(block);
}

/* A block that is freed again and again may share the filter's cell with others for good, so this must be cheap. */
FLATTEN NOINLINE bool allocation_may_be_followed(const void *block)
{
	if (!guest_enter())
		return true;

	bool may = !heap_is_sampled || blocks_may_hold((uintptr_t)block); /* entering may have noticed a fork */

	guest_leave();
	return may;
}

static ALWAYS_INLINE void record_free(void *block, bool surely_exact)
{
	struct slot *slot = guest_enter();

	if (LIKELY(slot)) {
		heap_freed(slot, block, real_footprint(block), surely_exact || heap_is_exact);
		guest_leave();
	}
}

static FLATTEN NOINLINE void record_free_in_any_mode(void *block)
{
	record_free(block, false);
}

static ALWAYS_INLINE void forget(void *block, bool surely_exact)
{
	if (surely_exact)
		record_free(block, true);
	else if (!allocation_is_only_tallied(block))
		record_free_in_any_mode(block);
	else if (!heir_is_inherited(block) && !tally_free(real_footprint(block)))
		allocation_report_tally();
}

void allocation_forget(void *block)
{
	forget(block, false);
}

static ALWAYS_INLINE void forget_and_free(void *block, bool surely_exact)
{
	if (LIKELY(!self.forwarding) && LIKELY(block != self.deleting))
		forget(block, surely_exact);
	self.deleting = nullptr;
	allocator.free(block);
}

static FLATTEN NOINLINE void free_exactly(void *block)
{
	forget_and_free(block, true);
}

static NOINLINE void free_in_any_mode(void *block)
{
	forget_and_free(block, false);
}

static ALWAYS_INLINE void free_and_measure(void *block)
{
	uint64_t freed = jemalloc_freed();

	allocator.free(block);
	if (UNLIKELY(!tally_free(jemalloc_freed() - freed)))
		allocation_report_tally();
}

NOINLINE void allocation_free_slowly(void *block)
{
	if (UNLIKELY(!block))
		return;
	if (allocation_jemalloc_may_free(block) && LIKELY(!self.deleting))
		free_and_measure(block);
	else if (heap_is_exact)
		free_exactly(block);
	else
		free_in_any_mode(block);
}

void allocation_begin_resize(struct resize *resize, void *block)
{
	resize->detached = false;
	resize->release.footprint = 0;
	resize->release.inherited = heir_is_inherited(block);
	if (block && !self.forwarding) {
		struct slot *slot = allocation_is_only_tallied(block) ? nullptr : guest_enter();

		resize->release.footprint = real_footprint(block);
		if (slot) {
			heap_detach(slot, block, resize->release.footprint, &resize->release);
			resize->detached = true;
			guest_leave();
		}
	}
	resize->outermost = allocation_begin();
}

/* We know only the old footprint, which the old size may fall short of. */
enum raw_entry allocation_kind_of_resize(size_t old_footprint, size_t size)
{
	size_t slack = allocator.is_glibc ? 3 * sizeof(size_t) : old_footprint / 4;

	return size + slack > old_footprint && size < old_footprint + old_footprint / 8 ? RAW_REALLOC_STEP
											: RAW_REALLOC;
}

void *allocation_end_resize(struct resize *resize, void *moved, size_t size, uint32_t stratum)
{
	bool released = moved || !size;
	struct slot *slot = resize->detached ? guest_enter() : nullptr;

	if (slot) {
		(released ? heap_release : heap_reattach)(slot, &resize->release);
		if (UNLIKELY(retainers_wanted) && moved)
			wipe_from(moved, resize->release.footprint - (allocator.is_glibc ? sizeof(size_t) : 0));
		guest_leave();
	} else if (released && heap_is_sampled && !resize->release.inherited &&
		   !tally_free(resize->release.footprint)) {
		allocation_report_tally();
	}
	return allocation_end(resize->outermost, moved, size, stratum,
			      allocation_kind_of_resize(resize->release.footprint, size));
}
