#include "run/bindings.h"

#include "os/sys.h"
#include "run/dynamic.h"

#include <sys/mman.h>

void bindings_each_import(const struct link_map *object, enum import_kind kind, import_visitor *visit, void *context)
{
	const struct tables tables = dynamic_tables_of(object);
	const struct relocations all = kind == IMPORTS_OF_DATA ? tables.of_data : tables.of_calls;

	for (size_t i = 0; tables.symbols && i < all.size / sizeof(*all.first); i++) {
		const Elf64_Sym *symbol = &tables.symbols[ELF64_R_SYM(all.first[i].r_info)];
		const struct import import = { symbol, tables.names + symbol->st_name,
					       (void **)(object->l_addr + all.first[i].r_offset) };

		if (symbol->st_shndx == SHN_UNDEF)
			visit(&import, context);
	}
}

/* The loader may have made the page read-only by now, and then it must be so again. */
void bindings_set(const struct import *import, void *address)
{
	uintptr_t page = (uintptr_t)import->slot & -ARCH_PAGE;

	if (*import->slot == address)
		return;
	if (sys_writable((uintptr_t)import->slot)) {
		*import->slot = address;
	} else if (sys(mprotect, page, ARCH_PAGE, PROT_READ | PROT_WRITE) == 0) {
		*import->slot = address;
		sys(mprotect, page, ARCH_PAGE, PROT_READ);
	}
}

/* The symbols end with the last chain. */
struct exports bindings_own_exports(void)
{
	const struct link_map *object = dynamic_own_object();
	const struct tables tables = object ? dynamic_tables_of(object) : (struct tables){};
	uint32_t last = 0;

	for (uint32_t bucket = tables.gnu_hash ? tables.gnu_hash->buckets : 0; bucket && !last;)
		last = gnu_hash_buckets(tables.gnu_hash)[--bucket];
	if (!last || !tables.symbols)
		return (struct exports){};
	while (!(gnu_hash_link(tables.gnu_hash, last) & 1))
		last++;

	const struct gnu_hash *table = tables.gnu_hash;

	return (struct exports){ last + 1 - table->first_symbol, tables.symbols + table->first_symbol, tables.names,
				 (uint32_t *)gnu_hash_buckets(table) + table->buckets };
}

/* The symbols follow the hashes and fill more than a page, so there is no code in these pages. */
bool bindings_protect_exports(const struct exports *exports, int protection)
{
	uintptr_t start = (uintptr_t)exports->hashes & -ARCH_PAGE;

	return exports->count &&
	       sys(mprotect, start, (uintptr_t)(exports->hashes + exports->count) - start, protection) == 0;
}
