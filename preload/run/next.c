#include "run/next.h"

#include "run/dynamic.h"

#include <dlfcn.h>

enum { NOT_DEFAULT_VERSION = 0x8000 };

/* Not strcmp(): Note [Sanitizers]. */
static bool same_name(const char *one, const char *other)
{
	while (*one && *one == *other)
		one++, other++;
	return *one == *other;
}

/* An old version may differ from the default one. But libc_malloc_debug.so has only old ones, and programs get them. */
static bool is_superseded(const struct tables *tables, uint32_t index)
{
	return tables->versions && tables->versions[index] & NOT_DEFAULT_VERSION;
}

static bool defines(const struct tables *tables, uint32_t index, const char *name)
{
	const Elf64_Sym *symbol = &tables->symbols[index];

	return symbol->st_shndx != SHN_UNDEF && symbol->st_value && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
	       same_name(tables->names + symbol->st_name, name);
}

static uint32_t hash_of(const char *name)
{
	uint32_t hash = 5381;

	while (*name)
		hash = hash * 33 + (uint8_t)*name++;
	return hash;
}

/* A chain holds its symbols' hashes, with the lowest bit set in the last. */
static uint32_t search_gnu_hash(const struct tables *tables, const char *name, uint32_t hash)
{
	const struct gnu_hash *table = tables->gnu_hash;
	uint32_t found = 0;

	for (uint32_t index = table->buckets ? gnu_hash_buckets(table)[hash % table->buckets] : 0; index; index++) {
		uint32_t link = gnu_hash_link(table, index);

		if ((link | 1) == (hash | 1) && defines(tables, index, name))
			found = index;
		if (link & 1 || (found && !is_superseded(tables, found)))
			break;
	}
	return found;
}

static uint32_t search_all(const struct tables *tables, const char *name)
{
	for (uint32_t index = 1; tables->old_hash && index < tables->old_hash[1]; index++)
		if (defines(tables, index, name) && !is_superseded(tables, index))
			return index;
	return 0;
}

static void *find_in(const struct link_map *object, const char *name, uint32_t hash)
{
	const struct tables tables = dynamic_tables_of(object);

	if (!tables.symbols || !tables.names)
		return nullptr;

	uint32_t index = tables.gnu_hash ? search_gnu_hash(&tables, name, hash) : search_all(&tables, name);
	void *address = (void *)(object->l_addr + tables.symbols[index].st_value);

	if (!index)
		return nullptr;
	return ELF64_ST_TYPE(tables.symbols[index].st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)() : address;
}

void *next_find_in(const struct link_map *object, const char *name)
{
	return object ? find_in(object, name, hash_of(name)) : nullptr;
}

struct search {
	const char *name;
	uint32_t objects; /* how many to search at most, counting ours */
	const struct link_map *definer;
	void *address;
};

static void search_after_us(struct search *search)
{
	uint32_t hash = hash_of(search->name);
	const struct link_map *object = dynamic_own_object();

	for (uint32_t i = 1; i < search->objects && object && !search->address; i++)
		if ((object = object->l_next) && (search->address = find_in(object, search->name, hash)))
			search->definer = object;
}

/* The first call comes no later than the first malloc, which any dlopen() begins with. Where malloc is not ours, an
 * object that was opened before then may be closed again, so this is a count and not a pointer. */
static uint32_t objects_at_start(void)
{
	static uint32_t known;
	uint32_t count = LOAD(known);

	if (count)
		return count;
	for (const struct link_map *object = dynamic_own_object(); object; object = object->l_next)
		count++;
	PUBLISH(known, count);
	return count;
}

NOINLINE __attribute__((cold)) void *next_find(const char *name)
{
	struct search search = { .name = name, .objects = objects_at_start() };

	search_after_us(&search);
	return search.address;
}

static int search_under_lock(struct dl_phdr_info *, size_t, void *search)
{
	search_after_us(search);
	return 1;
}

void *next_find_anywhere(const char *name)
{
	struct search search = { .name = name, .objects = UINT32_MAX, .address = next_find(name) };

	if (!search.address)
		dl_iterate_phdr(search_under_lock, &search);
	if (search.definer)
		dlopen(search.definer->l_name, RTLD_LAZY | RTLD_NOLOAD);
	return search.address;
}
