/* The tables that the loader links an object by.
 * Context: anywhere. */
#ifndef PROF_DYNAMIC_H
#define PROF_DYNAMIC_H

#include <link.h>
#include <stddef.h>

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
	} of_data, of_calls; /* less those known to name no symbol */
};

const struct link_map *dynamic_own_object(void);
struct tables dynamic_tables_of(const struct link_map *object);

static inline const uint32_t *gnu_hash_buckets(const struct gnu_hash *table)
{
	return (const uint32_t *)(table->bloom + table->bloom_words);
}

static inline uint32_t gnu_hash_link(const struct gnu_hash *table, uint32_t index)
{
	return gnu_hash_buckets(table)[table->buckets + index - table->first_symbol];
}

#endif
