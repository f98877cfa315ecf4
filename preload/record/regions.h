/* The directory from each 64 KiB of address space to its table of blocks.
 * Context: as record/blocks.h, whose private part this is. */
#ifndef PROF_REGIONS_H
#define PROF_REGIONS_H

#include "os/lock.h"
#include "record/buckets.h"

#include <sys/single_threaded.h>

enum {
	REGION_BITS = 16,
	REGION_LEAF_BITS = 14, /* a leaf of the directory covers 1 GiB */
	REGION_LEAVES = 1 << (ARCH_ADDRESS_BITS - REGION_BITS - REGION_LEAF_BITS),
	REGION_LARGE = UINT16_MAX, /* as an entry's size: see the region */
};

struct region {
	struct lock lock;
	uint8_t news; /* enum news */
	uint16_t youngest;
	uint32_t next; /* in a list of those to sweep, by number; 0 ends it */
	struct buckets table;
	uint64_t large_size; /* only one block of REGION_LARGE bytes can start in a region */
};

enum news { UNLISTED, AGEING, HAS_NEW };

extern HIDDEN struct region **regions_directory;

/* Gives what `link` holds afterwards: new zeros, another thread's, or null. */
void *regions_install(void *link, size_t size);
void regions_forget(void); /* after fork */

static ALWAYS_INLINE struct region *regions_find(uint64_t number, bool create)
{
	struct region **leaves = LOAD(regions_directory), *leaf;

	if (UNLIKELY(number >> REGION_LEAF_BITS >= REGION_LEAVES))
		return nullptr;
	if (UNLIKELY(!leaves) &&
	    !(create && (leaves = regions_install(&regions_directory, REGION_LEAVES * sizeof(void *)))))
		return nullptr;
	leaf = LOAD(leaves[number >> REGION_LEAF_BITS]);
	if (UNLIKELY(!leaf) && !(create && (leaf = regions_install(&leaves[number >> REGION_LEAF_BITS],
								   sizeof(*leaf) << REGION_LEAF_BITS))))
		return nullptr;
	return &leaf[number & ((1 << REGION_LEAF_BITS) - 1)];
}

/* An atomic instruction here is a sixth of what exact tracing costs. malloc itself does without while libc says so. */
static ALWAYS_INLINE bool region_lock(struct region *region)
{
	return __libc_single_threaded || lock_take(&region->lock);
}

static ALWAYS_INLINE uintptr_t region_address(uint64_t number, const struct bucket *bucket, size_t index)
{
	return number << REGION_BITS | tag_place(bucket->tags[index]);
}

static ALWAYS_INLINE struct block region_block(const struct region *region, uintptr_t address,
					       const struct bucket *bucket, size_t index)
{
	uint64_t entry = bucket->entries[index];

	return (struct block){ .address = address,
			       .size = UNLIKELY(entry_size(entry) == REGION_LARGE) ? region->large_size
										   : entry_size(entry),
			       .row = entry_row(entry),
			       .weight = bucket->weights[index] ?: 1,
			       .birth = entry_birth(entry),
			       .stage = tag_stage(bucket->tags[index]),
			       .sampled = bucket->weights[index] != 0 };
}

#endif
