/* The chunks of a profile: reads the records of one kind into an array, and turns refs into indices of that array.
 * See Note [Reading a live file] for the order in which to take the kinds. */
#ifndef PROF_CHUNKS_H
#define PROF_CHUNKS_H

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"
#include "read/input.h"

enum { CHUNK_KINDS = RAW_HOLDER + 1 };

struct span {
	uint64_t offset; /* of the first record */
	uint32_t record_size, capacity, used;
	uint32_t first_index;
};

struct chunks {
	const struct input *in;
	uint64_t next;	     /* where the next chunk would start */
	uint64_t damaged_at; /* the offset of a chunk that makes no sense, or 0 */
	uint64_t cut_at;     /* the size of a file that ends before its chunks do, or 0 */
	VEC(struct span) spans[CHUNK_KINDS];
	size_t last_found[CHUNK_KINDS];
};

struct raw_string {
	const char *bytes; /* followed by a zero in any case */
	size_t size;
};

void chunks_open(struct chunks *chunks, const struct input *in);
void chunks_close(struct chunks *chunks);

/* Returns an array for the caller to free. It starts with `*count` zeroed records, and the file's are added. */
void *chunks_read(struct chunks *chunks, enum raw_chunk_kind kind, size_t record_size, size_t *count);
struct raw_string *chunks_read_strings(struct chunks *chunks, struct arena *arena, size_t *count);

/* NONE unless the ref is the start of a record of that kind, which has been read. */
uint32_t chunks_index(struct chunks *chunks, enum raw_chunk_kind kind, uint64_t ref);

#endif
