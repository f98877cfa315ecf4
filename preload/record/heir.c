#include "record/heir.h"

#include <sys/mman.h>

enum { NOTABLE_HEAP = 32 << 10 };

uint64_t *heir_bits;

static int64_t inherited_bytes;

static bool needs_bits(void)
{
	return inherited_bytes > NOTABLE_HEAP;
}

bool heir_inherit(int64_t bytes)
{
	inherited_bytes += bytes;
	return needs_bits();
}

/* The kernel clears them for the next generation. */
bool heir_start(void)
{
	const size_t size = HEIR_WORDS * sizeof(*heir_bits);
	uint64_t *bits = needs_bits() && !LOAD(heir_bits) && sys_may_take(size) ? sys_map(size) : NULL, *none = NULL;

	if (bits) {
		sys(madvise, bits, size, MADV_WIPEONFORK);
		sys(madvise, bits, size, MADV_NOHUGEPAGE);
		if (!__atomic_compare_exchange_n(&heir_bits, &none, bits, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
			sys(munmap, bits, size);
	}
	return needs_bits();
}
