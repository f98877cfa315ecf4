#include "base/intern.h"

#include <string.h>

static uint64_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t hash = size;

	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, bytes + at, size - at < sizeof(word) ? size - at : sizeof(word));
		hash = (hash ^ word) * 0x9e3779b97f4a7c15;
		hash ^= hash >> 32;
	}
	return hash;
}

uint32_t intern_bytes(struct interner *table, const void *bytes, size_t size)
{
	/* Of two entries with one hash, the later takes the next free key. */
	for (uint64_t key = hash_bytes(bytes, size);; key++) {
		uint32_t id = map_intern(&table->ids, key, table->entries.count);

		if (id == table->entries.count) {
			vec_push(&table->entries, (struct interned){ arena_copy(&table->copies, bytes, size), size });
			return id;
		}
		if (table->entries.items[id].size == size && !memcmp(interned_text(table, id), bytes, size))
			return id;
	}
}

uint32_t intern_id(struct interner *table, const char *text)
{
	return intern_bytes(table, text, strlen(text));
}

const char *intern_text(struct interner *table, const char *text)
{
	return interned_text(table, intern_id(table, text));
}

void interner_free(struct interner *table)
{
	vec_free(&table->entries);
	map_free(&table->ids);
	arena_free(&table->copies);
}
