#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <string.h>

/* The demangler's own limit refuses names over 1 KB, which templates often pass. It takes 100 bytes of stack a byte. */
enum { LONGEST_UNCHECKED = 8192 };

static int flags_for(const char *text)
{
	return DMGL_PARAMS | DMGL_ANSI | (strlen(text) < LONGEST_UNCHECKED ? DMGL_NO_RECURSE_LIMIT : 0);
}

/* Rust's older scheme is valid C++ too, so it goes first. */
char *demangle_symbol(const char *symbol, bool *is_rust)
{
	char *name = rust_demangle(symbol, 0);

	*is_rust = name;
	return name ?: cplus_demangle_v3(symbol, flags_for(symbol) | DMGL_RET_DROP);
}

char *demangle_type(const char *type)
{
	return cplus_demangle_v3(type, flags_for(type) | DMGL_TYPES);
}

bool is_mangled_symbol(const char *symbol)
{
	return symbol && symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}
