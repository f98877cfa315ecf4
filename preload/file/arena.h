/* The mapped profile: hands out chunks and records, and turns refs into pointers. Nothing in it ever moves.
 * Context: anywhere. When the file cannot grow, each function that adds to it returns 0. */
#ifndef PROF_ARENA_H
#define PROF_ARENA_H

#include "os/lock.h"
#include "shared/layout.h"

enum {
	ARENA_SEGMENT_BITS = 19, /* refs in one mapping */
	ARENA_SEGMENTS = 1 << (32 - ARENA_SEGMENT_BITS),
	ARENA_LONGEST_STRING = 1 << 20,
};

extern HIDDEN struct raw_header *header;
extern HIDDEN char *arena_segments[ARENA_SEGMENTS];

/* Maps a new, empty file and fills in what makes it a profile. Keeps `path`. Returns 0 or minus an error. */
long arena_open(long fd, const char *path);
void arena_trim(void); /* gives back the file's unused tail; it can still grow afterwards */
void arena_untrim(void);
void arena_forget(void); /* after fork */
uint64_t arena_size(void);
uint64_t arena_room_left(void); /* without growing */

/* Keeps other threads from adding chunks, so that a tick is not refused halfway through its records. Nests. */
bool arena_hold(void);
void arena_let_go(void);

/* See Note [Fork]. */
void arena_pass_to_children(bool pass);
void arena_make_private(void);

static inline void *arena_at(uint32_t ref)
{
	return arena_segments[ref >> ARENA_SEGMENT_BITS] +
	       (size_t)(ref & ((1 << ARENA_SEGMENT_BITS) - 1)) * RAW_REF_UNIT;
}

static inline void arena_count_loss(enum raw_loss loss)
{
	if (lock_attempt != LOCK_REFUSED)
		ADD(header->losses[loss], 1);
}

static inline uint64_t arena_elapsed_ns(void)
{
	return sys_clock_ns(CLOCK_MONOTONIC) - header->start_monotonic_ns;
}

/* A chunk that holds just this. A string gets its final zero here. */
uint32_t arena_add_record(enum raw_chunk_kind kind, const void *record, size_t size);
uint32_t arena_add_string(const void *bytes, size_t length);

/* Records of one kind, from one writer at a time. Starts as zeros. */
struct series {
	struct raw_chunk *chunk;
	uint32_t first; /* ref of the chunk's first record */
};

bool series_extend(struct series *series, enum raw_chunk_kind kind, size_t record_size);

/* Room for the next record, which readers see after series_publish(). */
static inline uint32_t series_next(struct series *series, enum raw_chunk_kind kind, size_t record_size)
{
	if (UNLIKELY(!series->chunk || series->chunk->capacity - series->chunk->used < record_size) &&
	    !series_extend(series, kind, record_size))
		return 0;
	return series->first + series->chunk->used / RAW_REF_UNIT;
}

static inline void series_publish(struct series *series)
{
	PUBLISH(series->chunk->used, series->chunk->used + series->chunk->record_size);
}

static ALWAYS_INLINE uint32_t series_append(struct series *series, enum raw_chunk_kind kind, const void *record,
					    size_t size)
{
	uint32_t ref = series_next(series, kind, size);

	if (ref) {
		__builtin_memcpy(arena_at(ref), record, size);
		series_publish(series);
	}
	return ref;
}

#endif
