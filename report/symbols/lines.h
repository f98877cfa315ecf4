/* The row of a unit's line table that covers an address. */
#ifndef PROF_LINES_H
#define PROF_LINES_H

#include <elfutils/libdw.h>

Dwarf_Line *lines_find(Dwarf_Die *unit, Dwarf_Addr address); /* or null */

#endif
