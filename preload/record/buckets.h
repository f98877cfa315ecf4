/* The table of one region, which is a private part of record/blocks.h.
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

static constexpr uint32_t BUCKETS_ORDERED = 1U << 16;
static constexpr uint32_t BUCKETS_SCATTERED = 0x49e3779cU;

/* Compilers spill a narrow field narrow and may load it wide, which stalls. So an entry is one word. */
static inline uint64_t entry_of(uint32_t row, uint64_t size, uint64_t birth)
{
	return row | size << 32 | birth << 48;
}

static inline uint64_t entry_with_row(uint64_t entry, uint32_t row)
{
	return entry >> 32 << 32 | row;
}

static inline uint32_t entry_row(uint64_t entry)
{
	return (uint32_t)entry;
}

static inline uint64_t entry_size(uint64_t entry)
{
	return entry >> 32 & UINT16_MAX;
}

static inline uint32_t entry_birth(uint64_t entry)
{
	return (uint32_t)(entry >> 48);
}

struct bucket {
	union {
		struct {
			uint16_t tags[BUCKET_BLOCKS];
			uint16_t passed;		 /* how many blocks found it full */
			uint16_t weights[BUCKET_BLOCKS]; /* 0 but for a sample */
			uint64_t entries[BUCKET_BLOCKS];
		};
		arch_lanes lanes; /* tags are written through this too, or the next search would stall */
	};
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

static inline enum block_stage tag_stage(uint32_t tag)
{
	return (enum block_stage)((tag & TAG_STAGE) >> TAG_STAGE_SHIFT);
}

static inline uint32_t tag_of(uint32_t place, enum block_stage stage)
{
	return place | stage << TAG_STAGE_SHIFT | TAG_USED;
}

/* The tags that have `value`, which is not 0, in the bits of `mask`. */
static ALWAYS_INLINE uint32_t bucket_match(const struct bucket *bucket, uint16_t mask, uint32_t value)
{
	return arch_equal_lanes(bucket->lanes & (arch_lanes){ mask, mask, mask, mask, mask }, value);
}

static ALWAYS_INLINE uint32_t bucket_vacancies(const struct bucket *bucket)
{
	return arch_equal_lanes(~bucket->lanes & (arch_lanes){ TAG_USED, TAG_USED, TAG_USED, TAG_USED, TAG_USED },
				TAG_USED);
}

static ALWAYS_INLINE arch_lanes bucket_lane(size_t index)
{
	static const arch_lanes lanes[BUCKET_BLOCKS] = {
		{ 0xffff }, { 0, 0xffff }, { 0, 0, 0xffff }, { 0, 0, 0, 0xffff }, { 0, 0, 0, 0, 0xffff }
	};

	return lanes[index];
}

static ALWAYS_INLINE struct bucket *buckets_home(const struct buckets *table, uint32_t place)
{
	return table->first + ((uint64_t)(place * table->spread) * table->length >> 32);
}

static ALWAYS_INLINE struct bucket *buckets_after(const struct buckets *table, struct bucket *bucket)
{
	return bucket + 1 == table->first + table->length ? table->first : bucket + 1;
}

/* Gives the bucket that has the place, or null. */
static ALWAYS_INLINE struct bucket *buckets_find(const struct buckets *table, uint32_t place, size_t *index)
{
	struct bucket *home = buckets_home(table, place), *bucket = home;

	do {
		uint32_t found = bucket_match(bucket, UINT16_MAX - TAG_STAGE, place | TAG_USED);

		if (found) {
			*index = arch_first_lane(found);
			return bucket;
		}
	} while (UNLIKELY(bucket->passed) && (bucket = buckets_after(table, bucket)) != home);
	return nullptr;
}

static ALWAYS_INLINE void bucket_put(struct bucket *bucket, uint32_t vacancies, uint32_t tag, uint64_t entry,
				     uint32_t weight)
{
	size_t index = arch_first_lane(vacancies);

	bucket->lanes |= bucket_lane(index) & arch_lanes_of(tag);
	bucket->entries[index] = entry;
	if (weight)
		bucket->weights[index] = (uint16_t)weight;
}

/* Succeeds if one look shows that the place is not in the table, and that there is room for it. */
static ALWAYS_INLINE bool buckets_put_at_home(struct buckets *table, uint32_t tag, uint64_t entry, uint32_t weight)
{
	struct bucket *home = buckets_home(table, tag_place(tag));

	if (UNLIKELY(!table->length || home->passed || !bucket_vacancies(home) ||
		     bucket_match(home, UINT16_MAX - TAG_STAGE, tag & ~TAG_STAGE)))
		return false;
	bucket_put(home, bucket_vacancies(home), tag, entry, weight);
	table->blocks++;
	return true;
}

/* There must be room. Gives the number of full buckets that it passed. */
static ALWAYS_INLINE uint32_t buckets_put(struct buckets *table, uint32_t tag, uint64_t entry, uint32_t weight)
{
	struct bucket *bucket = buckets_home(table, tag_place(tag));
	uint32_t passed = 0;

	for (; UNLIKELY(!bucket_vacancies(bucket)); bucket = buckets_after(table, bucket)) {
		bucket->passed++;
		passed++;
	}
	bucket_put(bucket, bucket_vacancies(bucket), tag, entry, weight);
	table->blocks++;
	return passed;
}

static ALWAYS_INLINE void buckets_erase(struct buckets *table, struct bucket *bucket, size_t index, uint32_t place)
{
	bucket->lanes &= ~bucket_lane(index);
	if (bucket->weights[index])
		bucket->weights[index] = 0;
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
