/* Searches in the tree of DWARF entries. Each entry's children are indexed when a search first passes through it.
 * libdw's own searches miss clang's units, and functions in namespaces or inlined at link time. */
#ifndef PROF_SCOPES_H
#define PROF_SCOPES_H

#include "base/map.h"
#include "symbols/ranges.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

struct scopes {
	Dwarf *dwarf;
	VEC(Dwarf_Die) dies;	    /* the values of all ranges point here */
	VEC(struct ranges) indexes; /* each is of one entry's children */
	struct map index_of;
	struct ranges all_units;
	bool units_scanned;
};

void scopes_free(struct scopes *scopes);

/* With split DWARF, the skeleton. */
bool scopes_find_unit(struct scopes *scopes, uint64_t address, Dwarf_Die *unit);

/* The function of a unit that holds the address; or the function inlined there into `outer`. */
bool scopes_find_function(struct scopes *scopes, Dwarf_Die *unit, uint64_t address, Dwarf_Die *function);
bool scopes_find_inlined(struct scopes *scopes, Dwarf_Die *outer, uint64_t address, Dwarf_Die *inlined);

/* False for an entry at the top of its unit. */
bool scopes_find_parent(struct scopes *scopes, Dwarf_Die *die, Dwarf_Die *parent);

#endif
