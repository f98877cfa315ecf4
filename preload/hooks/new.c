/* Every form of operator new and operator delete, under its mangled name. See enum new_mode.
 * No state of ours may be left to undo while the next definition runs, since it can throw. */
#include "hooks/allocation.h"

typedef void *new_function(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_function(void *block, uintptr_t second, uintptr_t third);

/* Gives null where only the next definition can go on: it runs the new_handler, and its malloc is counted. */
static ALWAYS_INLINE void *new_from_malloc(size_t size, uint32_t stratum, enum raw_entry entry)
{
	bool outermost = allocation_begin();
	void *block = allocator.malloc(size ?: 1);

	return allocation_end(outermost, block, block ? size : 0, stratum, entry);
}

static NOINLINE void *new_slowly(size_t size, uintptr_t second, uintptr_t third, new_function *next, uint32_t stratum,
				 enum raw_entry entry)
{
	if (UNLIKELY(!allocator.malloc) && guest_enter())
		guest_leave();

	void *block = allocator.new_mode == NEW_MALLOC && entry != RAW_ALIGNED ? new_from_malloc(size, stratum, entry)
									       : nullptr;

	if (block)
		return block;
	if (allocator.new_mode != NEW_COUNT || self.forwarding)
		return next(size, second, third);

	uint64_t counted = tally.allocations;

	block = next(size, second, third);
	return tally.allocations == counted ? allocation_end(true, block, size, stratum, entry) : block;
}

static NOINLINE void delete_slowly(void *block, uintptr_t second, uintptr_t third, delete_function *next)
{
	if (allocator.new_mode != NEW_COUNT || !block || self.forwarding || self.deleting == block) {
		next(block, second, third);
		return;
	}
	allocation_forget(block);
	self.deleting = block;
	next(block, second, third);
	self.deleting = nullptr;
}

/* What follows the size in a plain form is at most a std::nothrow_t, which nobody reads. */
static const char nothrow;

#define NEW(name, entry)                                                                                               \
	EXPORT void *hook##name(size_t size) __asm__(#name);                                                           \
	void *hook##name(size_t size)                                                                                  \
	{                                                                                                              \
		void *block = allocator.fast_new(size);                                                                \
		if (LIKELY(block))                                                                                     \
			return allocation_count_fast(block, size, entry);                                              \
		return new_slowly(size, (uintptr_t)&nothrow, 0, NEXT_NAMED(#name), STRATUM(), entry);                  \
	}

#define ALIGNED_NEW(name)                                                                                              \
	EXPORT new_function hook##name __asm__(#name);                                                                 \
	void *hook##name(size_t size, uintptr_t second, uintptr_t third)                                               \
	{                                                                                                              \
		return new_slowly(size, second, third, NEXT_NAMED(#name), STRATUM(), RAW_ALIGNED);                     \
	}

#define DELETE(name)                                                                                                   \
	EXPORT delete_function hook##name __asm__(#name);                                                              \
	void hook##name(void *block, uintptr_t second, uintptr_t third)                                                \
	{                                                                                                              \
		if (LIKELY(allocator.new_mode == NEW_MALLOC))                                                          \
			allocation_free(block);                                                                        \
		else                                                                                                   \
			delete_slowly(block, second, third, NEXT_NAMED(#name));                                        \
	}

NEW(_Znwm, RAW_NEW)
NEW(_ZnwmRKSt9nothrow_t, RAW_NEW)
ALIGNED_NEW(_ZnwmSt11align_val_t)
ALIGNED_NEW(_ZnwmSt11align_val_tRKSt9nothrow_t)
NEW(_Znam, RAW_NEW_ARRAY)
NEW(_ZnamRKSt9nothrow_t, RAW_NEW_ARRAY)
ALIGNED_NEW(_ZnamSt11align_val_t)
ALIGNED_NEW(_ZnamSt11align_val_tRKSt9nothrow_t)
DELETE(_ZdlPv)
DELETE(_ZdlPvm)
DELETE(_ZdlPvRKSt9nothrow_t)
DELETE(_ZdlPvSt11align_val_t)
DELETE(_ZdlPvmSt11align_val_t)
DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t)
DELETE(_ZdaPv)
DELETE(_ZdaPvm)
DELETE(_ZdaPvRKSt9nothrow_t)
DELETE(_ZdaPvSt11align_val_t)
DELETE(_ZdaPvmSt11align_val_t)
DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t)
