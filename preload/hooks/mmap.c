/* The program's own mappings. libc's calls to itself do not come here; another allocator's do, and are passed over. */
#include "record/census.h"
#include "record/mappings.h"
#include "run/guest.h"
#include "run/real.h"

#include <stdarg.h>
#include <sys/mman.h>

#define CALLER() __builtin_return_address(0)

static enum mapping_kind kind_under(int protection)
{
	return protection & (PROT_READ | PROT_WRITE | PROT_EXEC) ? MAPPING_ACCESSIBLE : MAPPING_RESERVED;
}

/* An allocator may hold its locks, so it must not enter at all. */
static bool is_allocator(const void *caller)
{
	return !allocator.is_glibc && real_in_allocator(caller);
}

static struct slot *enter_to_add(const void *caller)
{
	return self.forwarding || is_allocator(caller) ? nullptr : guest_enter_if_started();
}

static struct slot *enter_to_change(const void *caller)
{
	return *guest_state == GUEST_RECORDING && mappings_clock() && !is_allocator(caller) ? guest_enter() : nullptr;
}

/* What a call did to its pages. */
struct change {
	enum { MAPPED, UNMAPPED, PROTECTED } deed;
	enum mapping_kind kind; /* that they now have */
	enum raw_entry entry;
	uint64_t clock; /* from before they were unmapped */
};

/* The stack is walked from this function's caller. */
static NOINLINE void book(const void *caller, void *address, size_t size, struct change change)
{
	bool adds = change.deed == MAPPED && change.kind != MAPPING_OTHER;
	struct slot *slot = adds ? enter_to_add(caller) : enter_to_change(caller);

	if (!slot)
		return;

	const struct mapping_call call = { slot, ARCH_CALLER(), change.entry, (uintptr_t)address,
					   (uintptr_t)address + round_up(size, ARCH_PAGE) };

	census_poll(slot, sys_clock_ns(CLOCK_MONOTONIC_COARSE));
	if (change.deed == MAPPED)
		mappings_map(&call, change.kind);
	else if (change.deed == UNMAPPED)
		mappings_unmap(&call, change.clock);
	else
		mappings_protect(&call, change.kind == MAPPING_ACCESSIBLE);
	guest_leave();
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
	enum mapping_kind kind = flags & MAP_ANONYMOUS ? kind_under(protection) : MAPPING_OTHER;

	if (address != MAP_FAILED)
		book(CALLER(), address, size, (struct change){ MAPPED, kind, .entry = RAW_MALLOC });
	return address;
}

[[gnu::alias("mmap")]] EXPORT typeof(mmap64) mmap64;

EXPORT int munmap(void *address, size_t size)
{
	uint64_t clock = mappings_clock();
	int result = NEXT(munmap)(address, size);

	if (result == 0)
		book(CALLER(), address, size, (struct change){ UNMAPPED, .clock = clock });
	return result;
}

/* Like realloc, a release and a new mapping. An old size of 0 makes a second view of memory that is counted already. */
EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
	va_list arguments;

	va_start(arguments, flags);

	void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : nullptr;
	enum mapping_kind kind = old_size ? kind_at(CALLER(), old) : MAPPING_OTHER;
	uint64_t clock = mappings_clock();
	void *address = NEXT(mremap)(old, old_size, size, flags, wanted);

	va_end(arguments);
	if (address == MAP_FAILED)
		return address;
	if (!(flags & MREMAP_DONTUNMAP))
		book(CALLER(), old, old_size, (struct change){ UNMAPPED, .clock = clock });
	book(CALLER(), address, size, (struct change){ MAPPED, kind, .entry = RAW_REALLOC });
	return address;
}

EXPORT int mprotect(void *address, size_t size, int protection)
{
	int result = NEXT(mprotect)(address, size, protection);

	if (result == 0)
		book(CALLER(), address, size, (struct change){ PROTECTED, .kind = kind_under(protection) });
	return result;
}

EXPORT int pkey_mprotect(void *address, size_t size, int protection, int key)
{
	int result = NEXT(pkey_mprotect)(address, size, protection, key);

	if (result == 0)
		book(CALLER(), address, size, (struct change){ PROTECTED, .kind = kind_under(protection) });
	return result;
}
