/* Finds the compilation unit that holds an address. */
#ifndef PROF_CODE_UNITS_H
#define PROF_CODE_UNITS_H

#include "base/map.h"
#include "symbols/debug_file.h"
#include "symbols/ranges.h"

/* All zeros but for `file` is a new one. */
struct code_units {
	struct debug_file *file;
	struct ranges code; /* the value is the offset of a unit's header */
	enum { UNITS_UNREAD, UNITS_LISTED, UNITS_SCANNED } state;
	struct map opened; /* that offset to an index in `dies` */
	VEC(Dwarf_Die) dies;
};

void code_units_free(struct code_units *units);

/* With split DWARF, the skeleton. */
bool code_units_find(struct code_units *units, uint64_t address, Dwarf_Die *unit);

#endif
