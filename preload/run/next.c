#include "run/next.h"

#include <dlfcn.h>
#include <sys/mman.h>

enum { NOT_DEFAULT_VERSION = 0x8000 };

struct gnu_hash {
	uint32_t buckets, first_symbol, bloom_words, bloom_shift;
	uint64_t bloom[];
};

struct tables {
	const Elf64_Sym *symbols;
	const char *names;
	const Elf64_Versym *versions;
	const struct gnu_hash *gnu_hash;
	const uint32_t *old_hash; /* its second word is the number of symbols */
	struct relocations {
		const Elf64_Rela *first;
		size_t size;
	} of_data, of_calls;
};

static const struct link_map *own_object(void)
{
	const struct link_map *object = _r_debug.r_map;

	while (object && object->l_ld != _DYNAMIC)
		object = object->l_next;
	return object;
}

/* The loader relocates these addresses unless the dynamic section is read-only. */
static struct tables tables_of(const struct link_map *object)
{
	struct tables tables = {};

	for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
		void *address = (void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < object->l_addr ? object->l_addr : 0));

		if (entry->d_tag == DT_SYMTAB)
			tables.symbols = address;
		else if (entry->d_tag == DT_STRTAB)
			tables.names = address;
		else if (entry->d_tag == DT_VERSYM)
			tables.versions = address;
		else if (entry->d_tag == DT_GNU_HASH)
			tables.gnu_hash = address;
		else if (entry->d_tag == DT_HASH)
			tables.old_hash = address;
		else if (entry->d_tag == DT_RELA)
			tables.of_data.first = address;
		else if (entry->d_tag == DT_RELASZ)
			tables.of_data.size = entry->d_un.d_val;
		else if (entry->d_tag == DT_JMPREL)
			tables.of_calls.first = address;
		else if (entry->d_tag == DT_PLTRELSZ)
			tables.of_calls.size = entry->d_un.d_val;
	}
	return tables;
}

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

static const uint32_t *buckets_of(const struct gnu_hash *table)
{
	return (const uint32_t *)(table->bloom + table->bloom_words);
}

static uint32_t link_of(const struct gnu_hash *table, uint32_t index)
{
	return buckets_of(table)[table->buckets + index - table->first_symbol];
}

/* A chain holds its symbols' hashes, with the lowest bit set in the last. */
static uint32_t search_gnu_hash(const struct tables *tables, const char *name, uint32_t hash)
{
	const struct gnu_hash *table = tables->gnu_hash;
	uint32_t found = 0;

	for (uint32_t index = table->buckets ? buckets_of(table)[hash % table->buckets] : 0; index; index++) {
		uint32_t link = link_of(table, index);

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
	const struct tables tables = tables_of(object);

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
	const struct link_map *object = own_object();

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
	for (const struct link_map *object = own_object(); object; object = object->l_next)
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

static void rebind(const struct link_map *object, const struct tables *tables, struct relocations all,
		   void *(*find)(const char *name))
{
	for (const Elf64_Rela *entry = all.first; entry < all.first + all.size / sizeof(*entry); entry++) {
		const Elf64_Sym *symbol = &tables->symbols[ELF64_R_SYM(entry->r_info)];
		uintptr_t slot = object->l_addr + entry->r_offset;

		if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
			continue;

		void *wanted = find(tables->names + symbol->st_name);

		if (wanted && wanted != *(void **)slot &&
		    sys(mprotect, slot & -ARCH_PAGE, ARCH_PAGE, PROT_READ | PROT_WRITE) == 0)
			*(void **)slot = wanted;
	}
}

void next_rebind(const struct link_map *object, void *(*find)(const char *name))
{
	const struct tables tables = tables_of(object);

	if (!tables.symbols)
		return;
	rebind(object, &tables, tables.of_data, find);
	rebind(object, &tables, tables.of_calls, find);
}

/* The symbols end with the last chain. */
struct exports next_own_exports(void)
{
	const struct link_map *object = own_object();
	const struct tables tables = object ? tables_of(object) : (struct tables){};
	uint32_t last = 0;

	for (uint32_t bucket = tables.gnu_hash ? tables.gnu_hash->buckets : 0; bucket && !last;)
		last = buckets_of(tables.gnu_hash)[--bucket];
	if (!last || !tables.symbols)
		return (struct exports){};
	while (!(link_of(tables.gnu_hash, last) & 1))
		last++;

	const struct gnu_hash *table = tables.gnu_hash;

	return (struct exports){ last + 1 - table->first_symbol, tables.symbols + table->first_symbol, tables.names,
				 (uint32_t *)buckets_of(table) + table->buckets };
}

/* The symbols follow the hashes and fill more than a page, so there is no code in these pages. */
bool next_protect_exports(const struct exports *exports, int protection)
{
	uintptr_t start = (uintptr_t)exports->hashes & -ARCH_PAGE;

	return exports->count &&
	       sys(mprotect, start, (uintptr_t)(exports->hashes + exports->count) - start, protection) == 0;
}
