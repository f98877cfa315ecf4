#include "read/chunks.h"

#include <string.h>

#include "base/alloc.h"

/* Refs reach no further, and so the records of a kind can be counted in 32 bits. */
static constexpr uint64_t LARGEST_FILE = (uint64_t)(UINT32_MAX - 1) * RAW_REF_UNIT;

void chunks_open(struct chunks *chunks, const struct input *in)
{
	*chunks = (struct chunks){ .in = in, .next = in->header.header_size };
}

void chunks_close(struct chunks *chunks)
{
	for (size_t kind = 0; kind < CHUNK_KINDS; kind++)
		vec_free(&chunks->spans[kind]);
}

static bool is_sound(const struct raw_chunk *chunk, uint64_t room)
{
	/* Even padding has a record size, so a run of zeros is never taken for chunks. */
	if (!chunk->record_size || chunk->capacity % RAW_REF_UNIT || sizeof(*chunk) + chunk->capacity > room)
		return false;
	if (chunk->kind >= CHUNK_KINDS)
		return true;
	if (chunk->used > chunk->capacity)
		return false;
	return chunk->kind == RAW_STRING || chunk->record_size % RAW_REF_UNIT == 0;
}

static void add_span(struct chunks *chunks, const struct raw_chunk *chunk, uint64_t file_size)
{
	struct span span = { chunks->next + sizeof(*chunk), chunk->record_size, chunk->capacity, chunk->used, NONE };
	uint64_t left = file_size - span.offset;

	if (span.used > left) {
		chunks->cut_at = file_size;
		span.used = chunk->kind == RAW_STRING ? 0 : left;
	}
	if (chunk->kind < CHUNK_KINDS)
		vec_push(&chunks->spans[chunk->kind], span);
	chunks->next = span.offset + span.capacity;
}

/* Finds the chunks that have been added since the last call. */
static void scan(struct chunks *chunks)
{
	uint64_t end = input_end(chunks->in);

	if (end < chunks->in->header.header_size || end > LARGEST_FILE) {
		chunks->damaged_at = offsetof(struct raw_header, end);
		return;
	}
	if (chunks->next >= end)
		return;

	uint64_t file_size = input_size(chunks->in);

	while (chunks->next < end && !chunks->cut_at && !chunks->damaged_at) {
		struct raw_chunk chunk;

		if (chunks->next + sizeof(chunk) > file_size ||
		    input_read(chunks->in, chunks->next, &chunk, sizeof(chunk)) < sizeof(chunk))
			chunks->cut_at = file_size;
		else if (!is_sound(&chunk, end - chunks->next))
			chunks->damaged_at = chunks->next;
		else
			add_span(chunks, &chunk, file_size);
	}
}

static void refresh(struct chunks *chunks, enum raw_chunk_kind kind)
{
	scan(chunks);
	if (!chunks->in->running || chunks->cut_at)
		return;
	vec_each(span, &chunks->spans[kind]) {
		struct raw_chunk chunk = {};

		if (span->used == span->capacity)
			continue;
		input_read(chunks->in, span->offset - sizeof(chunk), &chunk, sizeof(chunk));
		if (chunk.used > span->used && chunk.used <= span->capacity)
			span->used = chunk.used;
	}
}

/* See Note [Extending the format]. */
static void read_span(const struct input *in, const struct span *span, char *records, size_t record_size)
{
	size_t count = span->used / span->record_size;

	if (!count || span->record_size == record_size) {
		input_read(in, span->offset, records, count * record_size);
		return;
	}

	char *stored = xcalloc(count, span->record_size);

	input_read(in, span->offset, stored, count * span->record_size);
	for (size_t i = 0; i < count; i++)
		memcpy(records + i * record_size, stored + i * span->record_size,
		       record_size < span->record_size ? record_size : span->record_size);
	free(stored);
}

void *chunks_read(struct chunks *chunks, enum raw_chunk_kind kind, size_t record_size, size_t *count)
{
	refresh(chunks, kind);
	vec_each(span, &chunks->spans[kind]) {
		span->first_index = *count;
		*count += span->used / span->record_size;
	}

	char *records = xcalloc(*count, record_size);

	vec_each(span, &chunks->spans[kind])
		read_span(chunks->in, span, records + span->first_index * record_size, record_size);
	return records;
}

struct raw_string *chunks_read_strings(struct chunks *chunks, struct arena *arena, size_t *count)
{
	refresh(chunks, RAW_STRING);

	struct raw_string *strings = xcalloc(chunks->spans[RAW_STRING].count, sizeof(*strings));

	*count = 0;
	vec_each(span, &chunks->spans[RAW_STRING]) {
		char *bytes = arena_alloc(arena, (size_t)span->used + 1);

		span->first_index = *count;
		span->record_size = span->used;
		strings[(*count)++] =
			(struct raw_string){ bytes, input_read(chunks->in, span->offset, bytes, span->used) };
	}
	return strings;
}

static const struct span *find_span(struct chunks *chunks, enum raw_chunk_kind kind, uint64_t offset)
{
	const struct span *spans = chunks->spans[kind].items;
	size_t low = 0, high = chunks->spans[kind].count, *last = &chunks->last_found[kind];

	if (!high)
		return nullptr;
	if (offset - spans[*last].offset < spans[*last].used)
		return &spans[*last];
	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (spans[middle].offset <= offset)
			low = middle;
		else
			high = middle;
	}
	*last = low;
	return offset - spans[low].offset < spans[low].used ? &spans[low] : nullptr;
}

uint32_t chunks_index(struct chunks *chunks, enum raw_chunk_kind kind, uint64_t ref)
{
	const struct span *span = find_span(chunks, kind, ref * RAW_REF_UNIT);

	if (!span)
		return NONE;

	uint32_t within = ref * RAW_REF_UNIT - span->offset;

	/* A chunk that was found only after its kind had been read has no first_index yet. */
	if (span->first_index == NONE || within % span->record_size || span->used - within < span->record_size)
		return NONE;
	return span->first_index + within / span->record_size;
}
