#include "symbols/symbol_table.h"

#include "base/alloc.h"
#include "symbols/shorten.h"

#include <string.h>

void symbol_table_add(struct symbol_table *table, const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *full = elf_file_section(file, ".symtab", &header);
	Elf_Data *versions = full ? nullptr : elf_getdata(elf_file_section(file, ".gnu.version", &header), nullptr);
	struct symbol_section section;

	table->complete |= full != nullptr;
	if (!symbol_section_open(&section, file->elf, full ?: elf_file_section(file, ".dynsym", &header), versions,
				 table->units + 1))
		return;
	table->units += section.files.count;
	vec_push(&table->sections, section);
}

void symbol_table_free(struct symbol_table *table)
{
	vec_each(section, &table->sections)
		symbol_section_free(section);
	vec_free(&table->sections);
	vec_free(&table->covering);
}

/* A full table spells versions out: name@OLD, name@@CURRENT. */
static bool is_old_version(const struct symbol *symbol)
{
	const char *at = strchr(symbol->name, '@');

	return symbol->old_version || (at && at[1] != '@');
}

static int compare_publicity(const struct symbol *a, const struct symbol *b)
{
	return COMPARE(a->local, b->local) ?: COMPARE(is_old_version(a), is_old_version(b))
				      ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
}

/* A symbol with a size beats a mere label, and then the innermost wins. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
	int order = COMPARE(a->sizeless, b->sizeless) ?: COMPARE(b->address, a->address) ?: compare_publicity(a, b);

	order = order ?: COMPARE(symbol_unversioned_length(a->name), symbol_unversioned_length(b->name));
	return (order ?: strcmp(a->name, b->name)) < 0;
}

struct symbol symbol_table_find(struct symbol_table *table, enum symbol_space space, uint64_t address)
{
	struct symbol best = {};

	table->covering.count = 0;
	vec_each(section, &table->sections)
		symbol_section_covering(section, space, address, &table->covering);
	vec_each(symbol, &table->covering)
		if (!best.name || is_better(symbol, &best))
			best = *symbol;
	return best;
}

static bool find_name(struct symbol_table *table, const char *name, size_t length, uint32_t unit, struct symbol *found)
{
	vec_each(section, &table->sections) {
		*found = symbol_section_named(section, name, length, unit);
		if (found->name)
			return true;
	}
	return false;
}

struct symbol symbol_table_whole(struct symbol_table *table, struct symbol part)
{
	size_t length = name_stem_length(part.name);
	struct symbol whole;

	if (part.name[length] == '.' && (find_name(table, part.name, length, part.unit, &whole) ||
					 find_name(table, part.name, length, UNIT_GLOBAL, &whole)))
		return whole;
	return part;
}

const char *symbol_table_public_alias(struct symbol_table *table, const char *name)
{
	struct symbol named;

	if (!find_name(table, name, strlen(name), UNIT_GLOBAL, &named) &&
	    !find_name(table, name, strlen(name), UNIT_ANY, &named))
		return nullptr;

	struct symbol best = symbol_table_find(table, SYMBOL_CODE, named.address);

	return best.name && best.address == named.address && compare_publicity(&best, &named) < 0 ? best.name : nullptr;
}
