/* Spells out the names of C++ functions that gcc gives no linkage name: static ones, those in anonymous namespaces,
 * lambdas, and templates of these. It follows the demangler, so that the names hold from one compiler to another;
 * but template arguments come as gcc's text, which puts `const` first, and lambdas have no numbers. */
#ifndef PROF_SPELLING_H
#define PROF_SPELLING_H

#include "symbols/scopes.h"

/* `space::Class::method(int, char const*)`, for the caller to free. */
char *spell_function(struct scopes *scopes, Dwarf_Die *function);

/* The entry that an inlined or out-of-line instance, or a definition, refers to in the end. */
Dwarf_Die die_declaration(Dwarf_Die *die);

#endif
