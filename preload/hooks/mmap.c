/* The program's own mappings. libc's calls to itself do not come here; another allocator's do, and are passed over. */
#include "record/census.h"
#include "record/mappings.h"
#include "run/guest.h"
#include "run/real.h"

#include <stdarg.h>
#include <sys/mman.h>

#define CALLER() __builtin_return_address(0)

static bool is_accessible(int protection)
{
	return protection & (PROT_READ | PROT_WRITE | PROT_EXEC);
}

/* An allocator may hold its locks, so it must not enter at all. */
static bool is_allocator(const void *caller)
{
	return !allocator.is_glibc && real_in_allocator(caller);
}

static struct slot *enter_to_add(const void *caller)
{
	return self.forwarding || is_allocator(caller) ? NULL : guest_enter_if_started();
}

static struct slot *enter_to_change(const void *caller)
{
	return *guest_state == GUEST_RECORDING && mappings_clock() && !is_allocator(caller) ? guest_enter() : NULL;
}

/* The call lives no longer than the function that this is inlined into, where its stack is walked from. */
static ALWAYS_INLINE struct mapping_call call_on(struct slot *slot, const void *address, size_t size)
{
	census_poll(slot, sys_clock_ns(CLOCK_MONOTONIC_COARSE));
	return (struct mapping_call){ .slot = slot,
				      .caller = ARCH_CALLER(),
				      .start = (uintptr_t)address,
				      .end = (uintptr_t)address + round_up(size, ARCH_PAGE) };
}

static NOINLINE void book_map(const void *caller, void *address, size_t size, enum mapping_kind kind,
			      enum raw_entry entry)
{
	struct slot *slot = kind == MAPPING_OTHER ? enter_to_change(caller) : enter_to_add(caller);

	if (!slot)
		return;

	struct mapping_call call = call_on(slot, address, size);

	call.entry = entry;
	mappings_map(&call, kind);
	guest_leave();
}

static NOINLINE void book_unmap(const void *caller, void *address, size_t size, uint64_t clock)
{
	struct slot *slot = enter_to_change(caller);

	if (!slot)
		return;

	const struct mapping_call call = call_on(slot, address, size);

	mappings_unmap(&call, clock);
	guest_leave();
}

static NOINLINE void book_protect(const void *caller, void *address, size_t size, int protection)
{
	struct slot *slot = enter_to_change(caller);

	if (!slot)
		return;

	const struct mapping_call call = call_on(slot, address, size);

	mappings_protect(&call, is_accessible(protection));
	guest_leave();
}

static enum mapping_kind kind_asked_for(int protection, int flags)
{
	if (!(flags & MAP_ANONYMOUS))
		return MAPPING_OTHER;
	return is_accessible(protection) ? MAPPING_ACCESSIBLE : MAPPING_RESERVED;
}

static enum mapping_kind kind_at(const void *caller, void *address)
{
	if (!enter_to_change(caller))
		return MAPPING_OTHER;

	enum mapping_kind kind = mappings_kind_at((uintptr_t)address);

	guest_leave();
	return kind;
}

EXPORT void *mmap(void *wanted, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *address = NEXT(mmap)(wanted, size, protection, flags, fd, offset);

	if (address != MAP_FAILED)
		book_map(CALLER(), address, size, kind_asked_for(protection, flags), RAW_MALLOC);
	return address;
}

EXPORT __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORT int munmap(void *address, size_t size)
{
	uint64_t clock = mappings_clock();
	int result = NEXT(munmap)(address, size);

	if (result == 0)
		book_unmap(CALLER(), address, size, clock);
	return result;
}

/* Like realloc, a release and a new mapping. An old size of 0 makes a second view of memory that is counted already. */
EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
	va_list arguments;

	va_start(arguments, flags);

	void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : NULL;
	enum mapping_kind kind = old_size ? kind_at(CALLER(), old) : MAPPING_OTHER;
	uint64_t clock = mappings_clock();
	void *address = NEXT(mremap)(old, old_size, size, flags, wanted);

	va_end(arguments);
	if (address == MAP_FAILED)
		return address;
	if (!(flags & MREMAP_DONTUNMAP))
		book_unmap(CALLER(), old, old_size, clock);
	book_map(CALLER(), address, size, kind, RAW_REALLOC);
	return address;
}

EXPORT int mprotect(void *address, size_t size, int protection)
{
	int result = NEXT(mprotect)(address, size, protection);

	if (result == 0)
		book_protect(CALLER(), address, size, protection);
	return result;
}

EXPORT int pkey_mprotect(void *address, size_t size, int protection, int key)
{
	int result = NEXT(pkey_mprotect)(address, size, protection, key);

	if (result == 0)
		book_protect(CALLER(), address, size, protection);
	return result;
}
