#include "symbols/symbol_section.h"

#include "base/alloc.h"
#include "symbols/demangle.h"

#include <isa-l/crc.h>
#include <string.h>
#include <sys/param.h>

enum { VERSION_HIDDEN = 0x8000, SYMBOLS_PER_BUCKET = 4, NAMES_AT_ONCE = 64 };

/* Assembly need not give a type. A local label without a size is only a place inside a function. */
static bool is_assembly_function(Elf *elf, const GElf_Sym *entry)
{
	GElf_Shdr section;

	return (entry->st_size || GELF_ST_BIND(entry->st_info) != STB_LOCAL) &&
	       gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) && (section.sh_flags & SHF_EXECINSTR);
}

static enum symbol_space space_of(Elf *elf, const GElf_Sym *entry)
{
	if (!entry->st_name || entry->st_shndx == SHN_UNDEF || entry->st_shndx == SHN_ABS)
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

bool symbol_section_open(struct symbol_section *section, Elf *elf, Elf_Scn *table, Elf_Data *versions,
			 uint32_t first_unit)
{
	GElf_Shdr header;
	Elf_Data *entries = elf_getdata(table, nullptr);
	Elf_Data *names =
		gelf_getshdr(table, &header) ? elf_getdata(elf_getscn(elf, header.sh_link), nullptr) : nullptr;

	if (!entries || !entries->d_buf || entries->d_type != ELF_T_SYM || !names || !names->d_buf || !names->d_size ||
	    ((const char *)names->d_buf)[names->d_size - 1])
		return false;
	*section = (struct symbol_section){ .elf = elf,
					    .entries = entries->d_buf,
					    .count = MIN(entries->d_size / sizeof(Elf64_Sym), INT32_MAX),
					    .names = names,
					    .versions = versions,
					    .first_unit = first_unit };
	section->spaces = xmalloc(section->count * sizeof(*section->spaces));
	for (uint32_t i = 0; i < section->count; i++) {
		section->spaces[i] = space_of(elf, &section->entries[i]);
		if (GELF_ST_TYPE(section->entries[i].st_info) == STT_FILE)
			vec_push(&section->files, i);
	}
	return true;
}

void symbol_section_free(struct symbol_section *section)
{
	for (size_t space = 0; space < SYMBOL_SPACES; space++) {
		free(section->buckets[space].starts);
		free(section->buckets[space].reach);
		free(section->buckets[space].members);
	}
	vec_free(&section->files);
	free(section->spaces);
	map_free(&section->by_name);
	map_free(&section->units_indexed);
}

static const char *name_of(const struct symbol_section *section, uint32_t index)
{
	Elf64_Word offset = section->entries[index].st_name;

	return offset < section->names->d_size ? (const char *)section->names->d_buf + offset : "";
}

static bool is_local(const struct symbol_section *section, uint32_t index)
{
	return GELF_ST_BIND(section->entries[index].st_info) == STB_LOCAL;
}

/* Local symbols follow the STT_FILE entry of their object file. Those that the linker hid follow a nameless one. */
static uint32_t unit_of(const struct symbol_section *section, uint32_t index)
{
	uint32_t low = 0, high = is_local(section, index) ? section->files.count : 0;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (section->files.items[middle] <= index)
			low = middle + 1;
		else
			high = middle;
	}
	return low && *name_of(section, section->files.items[low - 1]) ? section->first_unit + low - 1 : UNIT_GLOBAL;
}

static struct symbol symbol_at(const struct symbol_section *section, uint32_t index)
{
	uint32_t unit = unit_of(section, index);
	GElf_Versym version = 0;

	if (section->versions)
		gelf_getversym(section->versions, (int)index, &version);
	return (struct symbol){ .name = name_of(section, index),
				.entry = &section->entries[index],
				.address = section->entries[index].st_value,
				.source = unit ? name_of(section, section->files.items[unit - section->first_unit])
					       : nullptr,
				.unit = unit,
				.local = is_local(section, index),
				.old_version = version & VERSION_HIDDEN,
				.sizeless = !section->entries[index].st_size };
}

static uint64_t end_of(const Elf64_Sym *entry)
{
	return entry->st_value + (entry->st_size ?: 1);
}

static size_t bucket_of(const struct symbol_buckets *buckets, uint64_t address)
{
	return MIN((address - buckets->base) >> buckets->shift, buckets->count - 1);
}

/* Spaces alternate at random, so this has no branch. The caller frees the result. */
static uint32_t *members_of(const struct symbol_section *section, enum symbol_space space, uint32_t first, uint32_t end,
			    size_t *count)
{
	uint32_t *members = xreallocarray(nullptr, end - first, sizeof(*members));
	size_t found = 0;

	for (uint32_t i = first; i < end; i++) {
		members[found] = i;
		found += section->spaces[i] == space;
	}
	*count = found;
	return members;
}

static struct symbol_buckets empty_buckets(const Elf64_Sym *entries, const uint32_t *members, size_t count)
{
	struct symbol_buckets buckets = { .base = UINT64_MAX, .count = count / SYMBOLS_PER_BUCKET + 2 };
	uint64_t greatest = 0;

	for (size_t i = 0; i < count; i++) {
		buckets.base = MIN(buckets.base, entries[members[i]].st_value);
		greatest = MAX(greatest, entries[members[i]].st_value);
	}
	while ((greatest - buckets.base) >> buckets.shift >= buckets.count)
		buckets.shift++;
	buckets.starts = xcalloc(buckets.count + 1, sizeof(*buckets.starts));
	buckets.reach = xcalloc(buckets.count, sizeof(*buckets.reach));
	buckets.members = xcalloc(count, sizeof(*buckets.members));
	return buckets;
}

static struct symbol_buckets make_buckets(const struct symbol_section *section, enum symbol_space space)
{
	const Elf64_Sym *entries = section->entries;
	size_t count;
	uint32_t *members = members_of(section, space, 0, section->count, &count);
	struct symbol_buckets buckets = empty_buckets(entries, members, count);

	for (size_t i = 0; i < count; i++) {
		size_t bucket = bucket_of(&buckets, entries[members[i]].st_value);

		buckets.starts[bucket]++;
		buckets.reach[bucket] = MAX(buckets.reach[bucket], end_of(&entries[members[i]]));
	}
	for (size_t bucket = 1; bucket <= buckets.count; bucket++)
		buckets.starts[bucket] += buckets.starts[bucket - 1];
	for (size_t bucket = 1; bucket < buckets.count; bucket++)
		buckets.reach[bucket] = MAX(buckets.reach[bucket], buckets.reach[bucket - 1]);
	for (size_t i = 0; i < count; i++)
		buckets.members[--buckets.starts[bucket_of(&buckets, entries[members[i]].st_value)]] = members[i];
	free(members);
	return buckets;
}

void symbol_section_covering(struct symbol_section *section, enum symbol_space space, uint64_t address,
			     struct symbol_list *found)
{
	struct symbol_buckets *buckets = &section->buckets[space];

	if (!buckets->count)
		*buckets = make_buckets(section, space);
	if (address < buckets->base)
		return;
	for (size_t bucket = bucket_of(buckets, address) + 1; bucket-- && buckets->reach[bucket] > address;) {
		for (uint32_t i = buckets->starts[bucket]; i < buckets->starts[bucket + 1]; i++) {
			uint32_t index = buckets->members[i];
			const Elf64_Sym *entry = &section->entries[index];

			if (entry->st_value <= address && address < end_of(entry) && *name_of(section, index))
				vec_push(found, symbol_at(section, index));
		}
	}
}

size_t symbol_unversioned_length(const char *name)
{
	return (size_t)(strchrnul(name, '@') - name);
}

static uint64_t name_key(const char *name, size_t length, uint32_t unit)
{
	return map_pair(crc32_gzip_refl(0, (const uint8_t *)name, length), unit);
}

/* Names and the map's slots both miss the cache, and the misses overlap only in loops of their own. */
static void index_names(struct symbol_section *section, const uint32_t *indices, size_t count, uint32_t unit)
{
	uint64_t keys[NAMES_AT_ONCE];

	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(name_of(section, indices[i]));
	for (size_t i = 0; i < count; i++) {
		const char *name = name_of(section, indices[i]);

		keys[i] = name_key(name, symbol_unversioned_length(name), unit);
	}
	for (size_t i = 0; i < count; i++)
		map_intern(&section->by_name, keys[i], indices[i]);
}

static bool is_in_unit(const struct symbol_section *section, uint32_t index, uint32_t unit)
{
	uint32_t own = unit_of(section, index);

	return unit == UNIT_ANY ? own != UNIT_GLOBAL && !is_mangled_symbol(name_of(section, index)) : own == unit;
}

static void index_unit(struct symbol_section *section, uint32_t unit)
{
	uint32_t file = unit - section->first_unit;
	bool is_file = file < section->files.count;
	size_t count, kept = 0;

	if (!is_file && unit != UNIT_GLOBAL && unit != UNIT_ANY)
		return;

	uint32_t end = is_file && file + 1 < section->files.count ? section->files.items[file + 1] : section->count;
	uint32_t *members = members_of(section, SYMBOL_CODE, is_file ? section->files.items[file] : 0, end, &count);

	for (size_t i = 0; i < count; i++)
		if (is_in_unit(section, members[i], unit))
			members[kept++] = members[i];
	map_reserve(&section->by_name, section->by_name.count + kept);
	for (size_t i = 0; i < kept; i += NAMES_AT_ONCE)
		index_names(section, members + i, MIN(kept - i, NAMES_AT_ONCE), unit);
	free(members);
}

struct symbol symbol_section_named(struct symbol_section *section, const char *name, size_t length, uint32_t unit)
{
	if (map_get(&section->units_indexed, unit) == NONE)
		index_unit(section, unit);
	map_set(&section->units_indexed, unit, true);

	uint32_t index = map_get(&section->by_name, name_key(name, length, unit));
	const char *found = index == NONE ? nullptr : name_of(section, index);

	if (!found || symbol_unversioned_length(found) != length || memcmp(found, name, length) != 0)
		return (struct symbol){};
	return symbol_at(section, index);
}
