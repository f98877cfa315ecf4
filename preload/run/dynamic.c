#include "run/dynamic.h"

const struct link_map *dynamic_own_object(void)
{
	const struct link_map *object = _r_debug.r_map;

	while (object && object->l_ld != _DYNAMIC)
		object = object->l_next;
	return object;
}

/* The loader relocates these addresses unless the dynamic section is read-only. */
struct tables dynamic_tables_of(const struct link_map *object)
{
	struct tables tables = {};
	size_t relative = 0;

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
		else if (entry->d_tag == DT_RELACOUNT)
			relative = entry->d_un.d_val;
		else if (entry->d_tag == DT_JMPREL)
			tables.of_calls.first = address;
		else if (entry->d_tag == DT_PLTRELSZ)
			tables.of_calls.size = entry->d_un.d_val;
	}
	tables.of_data.first += relative;
	tables.of_data.size -= relative * sizeof(Elf64_Rela);
	return tables;
}
