#include "symbols/symbol_table.h"

#include "base/alloc.h"
#include "symbols/demangle.h"
#include "symbols/shorten.h"

#include <isa-l/crc.h>
#include <string.h>

enum { VERSION_HIDDEN = 0x8000, ANY_UNIT = NONE, PREFETCH_NAMES = 16 };

/* Assembly need not give a type. A local label without a size is only a place inside a function. */
static bool is_assembly_function(Elf *elf, const GElf_Sym *entry)
{
	GElf_Shdr section;

	return (entry->st_size || GELF_ST_BIND(entry->st_info) != STB_LOCAL) &&
	       gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) && (section.sh_flags & SHF_EXECINSTR);
}

static enum symbol_space space_of(Elf *elf, const GElf_Sym *entry)
{
	if (entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS)
		return SYMBOL_SPACES;
	switch (GELF_ST_TYPE(entry->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
		return SYMBOL_CODE;
	case STT_NOTYPE:
		return is_assembly_function(elf, entry) ? SYMBOL_CODE : SYMBOL_SPACES;
	case STT_OBJECT:
		return SYMBOL_DATA;
	case STT_TLS:
		return SYMBOL_TLS;
	default:
		return SYMBOL_SPACES;
	}
}

static void add_symbol(struct symbol_table *table, Elf *elf, const GElf_Sym *entry, struct symbol symbol)
{
	enum symbol_space space = space_of(elf, entry);

	if (space == SYMBOL_SPACES || !entry->st_name)
		return;
	symbol.address = entry->st_value;
	symbol.sizeless = !entry->st_size;
	symbol.local = GELF_ST_BIND(entry->st_info) == STB_LOCAL;
	if (!symbol.local || !symbol.source) {
		symbol.source = NULL;
		symbol.unit = 0;
	}
	ranges_add(&table->spaces[space], symbol.address, symbol.address + (entry->st_size ?: 1), table->symbols.count);
	vec_push(&table->symbols, symbol);
}

/* Local symbols follow the STT_FILE entry of their object file. Those that the linker hid follow a nameless one. */
static void add_section(struct symbol_table *table, Elf *elf, Elf_Scn *section, size_t names_index, Elf_Data *versions)
{
	Elf_Data *entries = elf_getdata(section, NULL), *names = elf_getdata(elf_getscn(elf, names_index), NULL);
	const char *source = NULL;
	GElf_Sym entry;

	if (!names || !names->d_buf || !names->d_size || ((const char *)names->d_buf)[names->d_size - 1])
		return;
	vec_reserve(&table->symbols, table->symbols.count + (entries ? entries->d_size / sizeof(entry) : 0));
	vec_reserve(&table->spaces[SYMBOL_CODE], table->symbols.capacity);
	for (int i = 0; gelf_getsym(entries, i, &entry); i++) {
		const char *name = entry.st_name < names->d_size ? (const char *)names->d_buf + entry.st_name : "";
		GElf_Versym version = 0;

		if (GELF_ST_TYPE(entry.st_info) == STT_FILE) {
			source = *name ? name : NULL;
			table->units++;
		}
		if (versions)
			gelf_getversym(versions, i, &version);
		add_symbol(table, elf, &entry,
			   (struct symbol){ .name = name,
					    .source = source,
					    .unit = table->units,
					    .old_version = version & VERSION_HIDDEN });
	}
}

void symbol_table_add(struct symbol_table *table, const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".symtab", &header);

	if (section) {
		table->complete = true;
		add_section(table, file->elf, section, header.sh_link, NULL);
		return;
	}
	Elf_Data *versions = elf_getdata(elf_file_section(file, ".gnu.version", &header), NULL);

	section = elf_file_section(file, ".dynsym", &header);
	if (section)
		add_section(table, file->elf, section, header.sh_link, versions);
}

void symbol_table_free(struct symbol_table *table)
{
	vec_free(&table->symbols);
	for (size_t space = 0; space < SYMBOL_SPACES; space++)
		vec_free(&table->spaces[space]);
	map_free(&table->by_name);
}

/* A full table spells versions out: name@OLD, name@@CURRENT. */
static bool is_old_version(const struct symbol *symbol)
{
	const char *at = strchr(symbol->name, '@');

	return symbol->old_version || (at && at[1] != '@');
}

static size_t unversioned_length(const char *name)
{
	return (size_t)(strchrnul(name, '@') - name);
}

static int compare_publicity(const struct symbol *a, const struct symbol *b)
{
	return COMPARE(a->local, b->local) ?: COMPARE(is_old_version(a), is_old_version(b))
				      ?: COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
}

static bool is_better_alias(const struct symbol *a, const struct symbol *b)
{
	int order = COMPARE(a->sizeless, b->sizeless) ?: compare_publicity(a, b);

	return (order ?: COMPARE(unversioned_length(a->name), unversioned_length(b->name)) ?: strcmp(a->name, b->name)) < 0;
}

const struct symbol *symbol_table_find(struct symbol_table *table, enum symbol_space space, uint64_t address)
{
	struct ranges *ranges = &table->spaces[space];
	const struct symbol *best = NULL;

	if (!table->sorted[space])
		ranges_sort(ranges);
	table->sorted[space] = true;
	for (const struct range *range = ranges_find(ranges, address); range;
	     range = ranges_find_next(ranges, address, range)) {
		const struct symbol *symbol = &table->symbols.items[range->value];

		/* Not asked sooner, since reading every name of a large table is slow. */
		if (!*symbol->name)
			continue;
		if (best && !best->sizeless && symbol->address != best->address)
			break;
		if (!best || is_better_alias(symbol, best))
			best = symbol;
	}
	return best;
}

static uint32_t hash_name(const char *name, size_t length)
{
	return crc32_gzip_refl(0, (const uint8_t *)name, length);
}

/* Names and map slots both miss the cache, and the misses overlap only in loops of their own. */
static void index_names(struct symbol_table *table)
{
	const struct ranges *code = &table->spaces[SYMBOL_CODE];
	const struct symbol *symbols = table->symbols.items;
	uint32_t *hashes = xcalloc(table->symbols.count, sizeof(*hashes));

	for (size_t i = 0; i < table->symbols.count; i++) {
		if (i + PREFETCH_NAMES < table->symbols.count)
			__builtin_prefetch(symbols[i + PREFETCH_NAMES].name);
		hashes[i] = hash_name(symbols[i].name, unversioned_length(symbols[i].name));
	}
	map_reserve(&table->by_name, code->count);
	vec_each(range, code) {
		const struct symbol *symbol = &symbols[range->value];

		map_intern(&table->by_name, map_pair(hashes[range->value], symbol->unit), (uint32_t)range->value);
		if (symbol->unit && !is_mangled_symbol(symbol->name))
			map_intern(&table->by_name, map_pair(hashes[range->value], ANY_UNIT), (uint32_t)range->value);
	}
	free(hashes);
}

static const struct symbol *find_name(struct symbol_table *table, const char *name, size_t length, uint32_t unit)
{
	if (!table->by_name.count)
		index_names(table);

	uint32_t index = map_get(&table->by_name, map_pair(hash_name(name, length), unit));
	const struct symbol *symbol = index == NONE ? NULL : &table->symbols.items[index];

	if (symbol && unversioned_length(symbol->name) == length && memcmp(symbol->name, name, length) == 0)
		return symbol;
	return NULL;
}

const struct symbol *symbol_table_whole(struct symbol_table *table, const struct symbol *part)
{
	size_t length = name_stem_length(part->name);

	if (part->name[length] != '.')
		return part;
	return find_name(table, part->name, length, part->unit) ?: find_name(table, part->name, length, 0) ?: part;
}

const struct symbol *symbol_table_public_alias(struct symbol_table *table, const char *name)
{
	const struct symbol *named =
		find_name(table, name, strlen(name), 0) ?: find_name(table, name, strlen(name), ANY_UNIT);
	const struct symbol *best = named ? symbol_table_find(table, SYMBOL_CODE, named->address) : NULL;

	return best && best->address == named->address && compare_publicity(best, named) < 0 ? best : NULL;
}
