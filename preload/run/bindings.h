/* Changes what the loader has bound, and what it will find among our exports.
 * Context: start-up. */
#ifndef PROF_BINDINGS_H
#define PROF_BINDINGS_H

#include <link.h>
#include <stddef.h>

/* A word in which an object keeps the address of another's symbol. */
struct import {
	const Elf64_Sym *symbol;
	const char *name;
	void **slot;
};

/* Those of calls may not be bound yet. */
enum import_kind { IMPORTS_OF_DATA, IMPORTS_OF_CALLS };

typedef void import_visitor(const struct import *import, void *context);
void bindings_each_import(const struct link_map *object, enum import_kind kind, import_visitor *visit, void *context);

void bindings_set(const struct import *import, void *address);

/* Our own dynamic symbols, from the first that is defined. */
struct exports {
	size_t count;
	const Elf64_Sym *symbols;
	const char *names;
	uint32_t *hashes;
};

struct exports bindings_own_exports(void);

static inline const char *bindings_export_name(const struct exports *exports, size_t index)
{
	return exports->names + exports->symbols[index].st_name;
}

/* Hides it, or shows it again: the loader passes over a symbol whose hash is wrong. The hashes must be writable. */
static inline void bindings_toggle_export(const struct exports *exports, size_t index)
{
	exports->hashes[index] ^= 2;
}

bool bindings_protect_exports(const struct exports *exports, int protection);

#endif
