#include "symbols/demangle.h"

#include "base/pattern.h"
#include "symbols/reword.h"

#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

/* The demangler's own limit refuses names over 1 KB, which templates often pass. It takes 100 bytes of stack a byte. */
enum { LONGEST_UNCHECKED = 8192, LONGEST_FOR_LLVM = 16384 };

/* LLVM's, from libc++abi, whose header is C++. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

static int flags_for(const char *text)
{
	return DMGL_PARAMS | DMGL_ANSI | (strlen(text) < LONGEST_UNCHECKED ? DMGL_NO_RECURSE_LIMIT : 0);
}

/* Neither demangler reads all that compilers write. libiberty refuses most constraints, and clang's template
 * parameter declarations; LLVM refuses some of gcc's expressions. It has no limit of its own on recursion. */
static char *demangle_with_llvm(const char *text)
{
	char *name = strlen(text) < LONGEST_FOR_LLVM ? __cxa_demangle(text, nullptr, nullptr, nullptr) : nullptr;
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
	char *name = cplus_demangle_v3(symbol, flags_for(symbol) | DMGL_RET_DROP);
	const char *start = name;

	if (!name && after_prefix(symbol, "_Z") && (name = demangle_with_llvm(symbol)))
		start = is_special(symbol) ? name : reword_skip_return_type(name);
	/* gcc's `requires Trait<T>::value` is too much for both, but it comes after the name. */
	if (!name)
		start = name = cplus_demangle_v3(symbol, flags_for(symbol) & ~DMGL_PARAMS);

	char *reworded = name ? reword_symbol(start, after_prefix(symbol, "_ZZ")) : nullptr;

	free(name);
	return reworded;
}

/* Rust's older scheme is valid C++ too, so it goes first. */
char *demangle_symbol(const char *symbol, bool *is_rust)
{
	char *name = rust_demangle(symbol, 0);

	*is_rust = name;
	return name ?: demangle_cplusplus(symbol);
}

char *demangle_type(const char *type)
{
	return cplus_demangle_v3(type, flags_for(type) | DMGL_TYPES) ?: demangle_with_llvm(type);
}

bool is_mangled_symbol(const char *symbol)
{
	return symbol && symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}
