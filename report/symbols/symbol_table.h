/* A binary's ELF symbols, from all the tables that it has. All zeros is an empty table. */
#ifndef PROF_SYMBOL_TABLE_H
#define PROF_SYMBOL_TABLE_H

#include "symbols/symbol_section.h"

struct symbol_table {
	VEC(struct symbol_section) sections;
	uint32_t units;
	bool complete;		     /* it has more than the exported symbols */
	struct symbol_list covering; /* room for a search */
};

void symbol_table_add(struct symbol_table *table, const struct elf_file *file);
void symbol_table_free(struct symbol_table *table);

/* The symbol that covers the address; among aliases, the most public. Its name is null if none does. */
struct symbol symbol_table_find(struct symbol_table *table, enum symbol_space space, uint64_t address);

/* The function that `f.cold` or `f.isra.0` was made from, if that has a symbol; otherwise `part` itself. */
struct symbol symbol_table_whole(struct symbol_table *table, struct symbol part);

/* The exported alias of an internal name, as free is of __libc_free; or null. */
const char *symbol_table_public_alias(struct symbol_table *table, const char *name);

#endif
