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

enum { HEIR_GRAIN = 16, HEIR_WORDS = 1 << 21 }; /* addresses 2 GiB apart share a bit */

extern HIDDEN uint64_t *heir_bits; /* NULL where they are not needed */

/* After fork. `bytes` is the parent's own heap. Tells whether this child will need the bits. */
bool heir_inherit(int64_t bytes);

/* Before a thread begins to sample. Tells the same. */
bool heir_start(void);

static inline uint64_t *heir_word(const void *block)
{
	return &heir_bits[(uintptr_t)block / HEIR_GRAIN / 64 % HEIR_WORDS];
}

static inline uint64_t heir_bit(const void *block)
{
	return 1ULL << (uintptr_t)block / HEIR_GRAIN % 64;
}

static inline bool heir_is_inherited(const void *block)
{
	return UNLIKELY(heir_bits) && !(LOAD(*heir_word(block)) & heir_bit(block));
}

static inline void heir_claim(const void *block)
{
	if (heir_is_inherited(block))
		__atomic_or_fetch(heir_word(block), heir_bit(block), __ATOMIC_RELAXED);
}

#endif
