/* Interning: gives each distinct string, or run of bytes, a dense id from 0 and one copy that never moves.
 * All zeros is an empty table. */
#ifndef PROF_INTERN_H
#define PROF_INTERN_H

#include <stdint.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"

struct interned {
	const char *bytes; /* followed by a zero */
	size_t size;
};

struct interner {
	VEC(struct interned) entries; /* by id */
	struct map ids;
	struct arena copies;
};

uint32_t intern_bytes(struct interner *table, const void *bytes, size_t size);
uint32_t intern_id(struct interner *table, const char *text);
const char *intern_text(struct interner *table, const char *text); /* equal texts give equal pointers */
void interner_free(struct interner *table);

static inline const char *interned_text(const struct interner *table, uint32_t id)
{
	return table->entries.items[id].bytes;
}

#endif
