/* One ELF table of symbols, searched where it lies. A large one has hundreds of thousands, of which a report wants a
 * few, so each index is coarse, is made at first need, and holds only the symbols' numbers. */
#ifndef PROF_SYMBOL_SECTION_H
#define PROF_SYMBOL_SECTION_H

#include "base/map.h"
#include "base/vec.h"
#include "symbols/elf_file.h"

enum symbol_space : uint8_t { SYMBOL_CODE, SYMBOL_DATA, SYMBOL_TLS, SYMBOL_SPACES };

/* To find a name: among the symbols of no unit, and among those of every unit that are not mangled. */
enum { UNIT_GLOBAL = 0, UNIT_ANY = NONE };

struct symbol {
	const char *name; /* as in the file, with any suffix or version; null for no symbol */
	const Elf64_Sym *entry;
	uint64_t address;
	const char *source; /* the source file of a local symbol, if known */
	uint32_t unit;	    /* numbers the object file of a local symbol; UNIT_GLOBAL for others */
	bool local, old_version, sizeless;
};

struct symbol_list {
	struct symbol *items;
	size_t count, capacity;
};

/* The symbols of a space, in buckets of equal width by where they start. */
struct symbol_buckets {
	uint64_t base;
	unsigned shift;
	size_t count;
	uint32_t *starts; /* by bucket, and one more: its first place in `members` */
	uint64_t *reach;  /* by bucket: the greatest end in it and all before it */
	uint32_t *members;
};

struct symbol_section {
	Elf *elf;
	const Elf64_Sym *entries;
	uint32_t count;
	Elf_Data *names, *versions;
	VEC(uint32_t) files; /* the STT_FILE entries, each of which starts a unit */
	uint32_t first_unit;
	enum symbol_space *spaces; /* by entry */

	struct symbol_buckets buckets[SYMBOL_SPACES];
	struct map by_name; /* (hash of the name, unit) to an entry */
	struct map units_indexed;
};

/* `versions` may be null. Returns false, with nothing to free, if the table cannot be read. */
bool symbol_section_open(struct symbol_section *section, Elf *elf, Elf_Scn *table, Elf_Data *versions,
			 uint32_t first_unit);
void symbol_section_free(struct symbol_section *section);

/* Appends the symbols that cover the address. One without a size covers its first byte. */
void symbol_section_covering(struct symbol_section *section, enum symbol_space space, uint64_t address,
			     struct symbol_list *found);

/* The first code symbol of a unit that has this name, whatever its version. */
struct symbol symbol_section_named(struct symbol_section *section, const char *name, size_t length, uint32_t unit);

size_t symbol_unversioned_length(const char *name);

#endif
