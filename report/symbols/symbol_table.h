/* A binary's ELF symbols, from all the tables that it has. All zeros is an empty table. */
#ifndef PROF_SYMBOL_TABLE_H
#define PROF_SYMBOL_TABLE_H

#include "base/intern.h"
#include "symbols/elf_file.h"
#include "symbols/ranges.h"

enum symbol_space { SYMBOL_CODE, SYMBOL_DATA, SYMBOL_TLS, SYMBOL_SPACES };

struct symbol {
	const char *name; /* as in the file, with any suffix or version */
	uint64_t address;
	const char *source; /* the source file of a local symbol, if known */
	uint32_t unit;	    /* numbers the object file of a local symbol; 0 for a global one */
	bool local, old_version, sizeless;
};

struct symbol_table {
	VEC(struct symbol) symbols;
	struct ranges spaces[SYMBOL_SPACES];
	bool sorted[SYMBOL_SPACES];
	uint32_t units;
	bool complete; /* it has more than the exported symbols */

	struct map by_name; /* (hash of the name, unit) to a code symbol; filled at first need */
};

void symbol_table_add(struct symbol_table *table, const struct elf_file *file); /* before any search */
void symbol_table_free(struct symbol_table *table);

/* The symbol that covers the address; among aliases, the most public. One without a size covers its first byte. */
const struct symbol *symbol_table_find(struct symbol_table *table, enum symbol_space space, uint64_t address);

/* The function that `f.cold` or `f.isra.0` was made from, if that has a symbol; otherwise `part` itself. */
const struct symbol *symbol_table_whole(struct symbol_table *table, const struct symbol *part);

/* The exported alias of an internal name, as free is of __libc_free; or NULL. */
const struct symbol *symbol_table_public_alias(struct symbol_table *table, const char *name);

#endif
