#include "symbols/demangle.h"

#include "base/pattern.h"
#include "symbols/demanglers.h"
#include "symbols/reword.h"

#include <stdlib.h>

/* Neither demangler reads all that compilers write. libiberty refuses most constraints, and clang's template
 * parameter declarations; LLVM refuses some of gcc's expressions. */
static char *demangle_with_llvm(const char *text)
{
	char *name = demanglers_llvm(text);
	char *reworded = name ? reword_llvm(name) : nullptr;

	free(name);
	return reworded;
}

/* A thunk or a table, whose name is a phrase. */
static bool is_special(const char *symbol)
{
	return after_prefix(symbol, "_ZT") || after_prefix(symbol, "_ZG");
}

static char *demangle_cplusplus(const char *symbol)
{
	char *name = demanglers_gnu(symbol, GNU_SIGNATURE);
	const char *start = name;

	if (!name && after_prefix(symbol, "_Z") && (name = demangle_with_llvm(symbol)))
		start = is_special(symbol) ? name : reword_skip_return_type(name);
	/* gcc's `requires Trait<T>::value` is too much for both, but it comes after the name. */
	if (!name)
		start = name = demanglers_gnu(symbol, GNU_NAME_ALONE);

	char *reworded = name ? reword_symbol(start, after_prefix(symbol, "_ZZ")) : nullptr;

	free(name);
	return reworded;
}

/* Rust's older scheme is valid C++ too, so it goes first. */
char *demangle_symbol(const char *symbol, bool *is_rust)
{
	char *name = demanglers_rust(symbol);

	*is_rust = name;
	return name ?: demangle_cplusplus(symbol);
}

char *demangle_type(const char *type)
{
	return demanglers_gnu(type, GNU_TYPE) ?: demangle_with_llvm(type);
}

bool is_mangled_symbol(const char *symbol)
{
	return symbol && symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}
