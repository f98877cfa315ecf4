/* Searches in the tree of DWARF entries. Each entry's children are indexed when a search first passes through it.
 * libdw's own searches miss functions in namespaces or inlined at link time. */
#ifndef PROF_SCOPES_H
#define PROF_SCOPES_H

#include "base/map.h"
#include "symbols/ranges.h"

#include <elfutils/libdw.h>

struct scopes {
	VEC(Dwarf_Die) dies;	    /* the values of all ranges point here */
	VEC(struct ranges) indexes; /* each is of one entry's children */
	struct map index_of;
};

void scopes_free(struct scopes *scopes);

/* Adds some code, or all of an entry's, unless the linker discarded it. */
void scopes_add_range(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value);
void scopes_add_ranges(struct ranges *ranges, Dwarf_Die *die, uint64_t value);

/* The function of a unit that holds the address; or the function inlined there into `outer`. */
bool scopes_find_function(struct scopes *scopes, Dwarf_Die *unit, uint64_t address, Dwarf_Die *function);
bool scopes_find_inlined(struct scopes *scopes, Dwarf_Die *outer, uint64_t address, Dwarf_Die *inlined);

/* False for an entry at the top of its unit. */
bool scopes_find_parent(struct scopes *scopes, Dwarf_Die *die, Dwarf_Die *parent);

#endif
