/* The table of one region of record/blocks.c, whose private part this is.
 * Context: with the region's lock.
 *
 * Note [Buckets]
 * Most of what exact tracing costs is waiting for this table, so a bucket is one cache line, searched without a branch.
 * A block that finds its bucket full goes on to the next, and the full one counts it, so nothing ever has to move.
 * While blocks fill the region evenly, buckets follow the order of addresses, and a program that walks its heap finds
 * them warm. Where blocks crowd together, Fibonacci hashing scatters them. */
#ifndef PROF_BUCKETS_H
#define PROF_BUCKETS_H

#include "record/blocks.h"

enum {
	BUCKET_BLOCKS = 5,
	TAG_USED = 1, /* a tag is the low 16 bits of an address, with these in place of its three zeros */
	TAG_STAGE_SHIFT = 1,
	TAG_STAGE = 3 << TAG_STAGE_SHIFT,
};

#define BUCKETS_ORDERED (1U << 16)
#define BUCKETS_SCATTERED 0x49e3779cU

struct entry {
	uint32_t row;
	uint16_t size, birth;
	uint16_t weight; /* 0 if it is not a sample */
} __attribute__((packed, aligned(2)));

struct bucket {
	uint16_t tags[BUCKET_BLOCKS];
	uint16_t passed; /* how many blocks found it full */
	struct entry entries[BUCKET_BLOCKS];
} __attribute__((aligned(ARCH_CACHE_LINE)));

struct buckets {
	struct bucket *first;
	uint32_t spread; /* one of the two above */
	uint16_t length, blocks;
};

static inline uint32_t tag_place(uintptr_t tag_or_address)
{
	return tag_or_address & (UINT16_MAX - TAG_USED - TAG_STAGE);
}

static inline enum block_stage tag_stage(uint16_t tag)
{
	return (enum block_stage)((tag & TAG_STAGE) >> TAG_STAGE_SHIFT);
}

static inline uint16_t tag_of(uint32_t place, enum block_stage stage)
{
	return (uint16_t)(place | stage << TAG_STAGE_SHIFT | TAG_USED);
}

/* A bit for each tag that has `value` in the bits of `mask`. */
static ALWAYS_INLINE uint32_t bucket_match(const struct bucket *bucket, uint32_t mask, uint32_t value)
{
	return arch_match_words(bucket, mask, value) & ((1 << BUCKET_BLOCKS) - 1);
}

static ALWAYS_INLINE struct bucket *buckets_home(const struct buckets *table, uint32_t place)
{
	return table->first + ((uint64_t)(place * table->spread) * table->length >> 32);
}

static ALWAYS_INLINE struct bucket *buckets_after(const struct buckets *table, struct bucket *bucket)
{
	return bucket + 1 == table->first + table->length ? table->first : bucket + 1;
}

/* Gives the bucket that has the place, or NULL. */
static ALWAYS_INLINE struct bucket *buckets_find(const struct buckets *table, uint32_t place, uint32_t *index)
{
	struct bucket *home = buckets_home(table, place), *bucket = home;

	do {
		uint32_t found = bucket_match(bucket, UINT16_MAX - TAG_STAGE, place | TAG_USED);

		if (found) {
			*index = (uint32_t)__builtin_ctz(found);
			return bucket;
		}
	} while (UNLIKELY(bucket->passed) && (bucket = buckets_after(table, bucket)) != home);
	return NULL;
}

/* There must be room. Gives the number of full buckets that it passed. */
static ALWAYS_INLINE uint32_t buckets_put(struct buckets *table, uint16_t tag, struct entry entry)
{
	struct bucket *bucket = buckets_home(table, tag_place(tag));
	uint32_t empty, passed = 0;

	for (; UNLIKELY(!(empty = bucket_match(bucket, UINT16_MAX, 0))); bucket = buckets_after(table, bucket)) {
		bucket->passed++;
		passed++;
	}
	bucket->tags[__builtin_ctz(empty)] = tag;
	bucket->entries[__builtin_ctz(empty)] = entry;
	table->blocks++;
	return passed;
}

static ALWAYS_INLINE void buckets_erase(struct buckets *table, struct bucket *bucket, uint32_t index, uint32_t place)
{
	bucket->tags[index] = 0;
	table->blocks--;
	for (struct bucket *full = buckets_home(table, place); UNLIKELY(full != bucket);
	     full = buckets_after(table, full))
		full->passed--;
}

static inline bool buckets_are_full(uint32_t length, uint32_t blocks)
{
	return blocks >= (BUCKET_BLOCKS - 1) * length;
}

static inline bool buckets_are_crowded(const struct buckets *table, uint32_t passed)
{
	enum { MOST_PASSED_IN_ORDER = 4 };

	return passed > MOST_PASSED_IN_ORDER && table->spread == BUCKETS_ORDERED;
}

/* Both give false without memory, and leave the table as it was. */
bool buckets_grow(struct buckets *table, uint32_t expected_blocks);
bool buckets_scatter(struct buckets *table);

#endif
