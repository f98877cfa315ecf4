/* Tells a forked child's own blocks from its parent's, whose frees must not come off the child's heap.
 * Context: anywhere, also in a child that has not noticed its fork yet.
 *
 * Note [Inherited blocks]
 * While every block is followed, one that is not in the table is the parent's. Once a child samples, it keeps a bit for
 * each address that malloc has given it: a block at any other address was inherited. Bits are never cleared. This has
 * no place on the fastest path, so a child that inherits a notable heap goes without that path. */
#ifndef PROF_HEIR_H
#define PROF_HEIR_H

#include "os/sys.h"

extern HIDDEN struct heir {
	uint64_t *words; /* null where they are not needed */
	uint32_t mask;	 /* addresses that are far enough apart share a bit */
	uint32_t shift;	 /* from an address to its bit */
} heir;

/* After fork, with the footprint of the parent's own heap. Tells whether this child will need the bits. */
bool heir_inherit(int64_t footprint, bool glibc);

/* Before a thread begins to sample. Tells the same. */
bool heir_start(void);

static inline uint64_t *heir_word(const void *block)
{
	return &heir.words[((uintptr_t)block >> heir.shift) / 64 & heir.mask];
}

static inline uint64_t heir_bit(const void *block)
{
	return 1ULL << ((uintptr_t)block >> heir.shift) % 64;
}

static inline bool heir_is_inherited(const void *block)
{
	return UNLIKELY(heir.words) && !(LOAD(*heir_word(block)) & heir_bit(block));
}

static inline void heir_claim(const void *block)
{
	if (heir_is_inherited(block) && !__atomic_fetch_or(heir_word(block), heir_bit(block), __ATOMIC_RELAXED))
		ADD(sys_own_memory, sizeof(uint64_t));
}

#endif
