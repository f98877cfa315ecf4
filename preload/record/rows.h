/* One thread slot's counters, found by key. Only the owner writes them, so they need no atomics.
 * Context: anywhere, but never twice at once on one thread. */
#ifndef PROF_ROWS_H
#define PROF_ROWS_H

#include "file/arena.h"
#include "os/random.h"
#include "stack/tree.h"

#include <string.h>
#include <sys/single_threaded.h>

enum { ROW_NEXT, ROW_OWNER };			      /* the use of raw_row.own */
static constexpr uint32_t ROW_HAD_LIVE = 0x80000000U; /* in ROW_OWNER: the last history record is not zero */

enum { ROWS_TWIN_BITS = 6 };

/* Starts as zeros, with a unique owner. */
struct rows {
	uint32_t owner;
	uint32_t count, hashed, mask;
	uint32_t *buckets;
	struct series records, history;
	struct twin {
		uint32_t foreign, own;
	} twins[1 << ROWS_TWIN_BITS];
};

uint32_t rows_find_twin(struct rows *rows, uint32_t ref, struct twin *twin);
void rows_save_history(struct rows *rows, uint32_t ref, uint32_t census);

static inline struct raw_row *row_at(uint32_t ref)
{
	return arena_at(ref);
}

/* Keys are compared and changed as words: after a narrow store, a wide load would stall. */
union row_key {
	struct raw_key fields;
	uint64_t words[2];
};

static ALWAYS_INLINE bool rows_same_key(struct raw_key one, struct raw_key other)
{
	const union row_key a = { one }, b = { other };

	return a.words[0] == b.words[0] && a.words[1] == b.words[1];
}

/* The key for a block of this row, once it has this type and age. */
static inline struct raw_key rows_key_moved(struct raw_key key, uint32_t type, bool old)
{
	union row_key moved = { key };
	const union row_key type_bits = { { .detail = UINT32_MAX } },
			    added = { { .detail = type, .flags = old ? RAW_OLD : 0 } };

	moved.words[1] = (moved.words[1] & ~type_bits.words[1]) | added.words[1];
	return moved.fields;
}

static inline uint32_t *rows_bucket(const struct rows *rows, struct raw_key key)
{
	const union row_key by = { key };

	return &rows->buckets[(by.words[0] + by.words[1] * GOLDEN_RATIO) * GOLDEN_RATIO >> 36 & rows->mask];
}

/* Note [Finding a row]
 * Most nodes have a row or two, which hang on the node itself: that memory is warm from the walk, where a hash bucket
 * would be a cache miss. Only further rows, of whichever thread, go into their owner's hash table. */
static inline uint32_t *rows_on_node(uint32_t node)
{
	return ((struct raw_node *)arena_at(node))->links + TREE_ROWS;
}

static inline bool rows_owns(const struct rows *rows, const struct raw_row *row)
{
	return (row->own[ROW_OWNER] & ~ROW_HAD_LIVE) == rows->owner;
}

static inline uint32_t rows_existing(const struct rows *rows, struct raw_key key)
{
	uint32_t ref;

	for (int i = 0; key.node && i < TREE_ROW_LINKS; i++) {
		if (!(ref = LOAD(rows_on_node(key.node)[i])))
			return 0;
		if (rows_same_key(row_at(ref)->key, key) && rows_owns(rows, row_at(ref)))
			return ref;
	}
	ref = rows->buckets ? *rows_bucket(rows, key) : 0;
	while (ref && !rows_same_key(row_at(ref)->key, key))
		ref = row_at(ref)->own[ROW_NEXT];
	return ref;
}

/* Finds or adds the row. If the file cannot grow, gives one for a caller, or at worst 0. */
uint32_t rows_find(struct rows *rows, struct raw_key key);

/* The same, but tries first the row that `hint` holds from last time, which is our own or 0. */
static ALWAYS_INLINE uint32_t rows_find_again(struct rows *rows, struct raw_key key, uint32_t *hint)
{
	if (UNLIKELY(!*hint || !rows_same_key(row_at(*hint)->key, key)))
		*hint = rows_find(rows, key);
	return *hint;
}

/* Our own row with the key of this one, which may be another thread's. That thread keeps writing to it, so looking at
 * it is a cache miss, and we remember the answer. */
static inline uint32_t rows_own_twin(struct rows *rows, uint32_t ref)
{
	if (__libc_single_threaded)
		return ref;

	struct twin *twin = &rows->twins[ref * (uint32_t)(GOLDEN_RATIO >> 32) >> (32 - ROWS_TWIN_BITS)];

	if (twin->foreign == ref)
		return twin->own;
	__builtin_prefetch(&row_at(ref)->live, 1);
	return LIKELY(rows_owns(rows, row_at(ref))) ? ref : rows_find_twin(rows, ref, twin);
}

/* See Note [History and peak]. */
static inline struct raw_row *rows_change_live(struct rows *rows, uint32_t ref, const struct raw_gauge *gauge,
					       int64_t bytes, int32_t blocks)
{
	struct raw_row *row = row_at(ref);
	uint32_t epoch = PEEK(gauge->peak_epoch), census = PEEK(header->census_count);

	if (row->peak_epoch != epoch) {
		row->at_peak = row->live;
		PUBLISH(row->peak_epoch, epoch);
	}
	if (UNLIKELY(row->census != census))
		rows_save_history(rows, ref, census);
	row->live += bytes;
	row->live_count += (uint32_t)blocks;
	return row;
}

static inline uint8_t rows_size_class(uint64_t size)
{
	return (uint8_t)(63 ^ __builtin_clzll(2 * (size - (size != 0)) + 1));
}

#endif
