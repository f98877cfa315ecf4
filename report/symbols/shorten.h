/* Demangled C++ and Rust names, cut down for people. Text in, text out; any text is safe. */
#ifndef PROF_SHORTEN_H
#define PROF_SHORTEN_H

#include <stddef.h>

enum { DEPTH_ALL = 1000 };

struct name_detail {
	unsigned depth; /* levels of template arguments to keep */
	bool signature; /* keep C++ parameters, or the trait of a Rust method */
};

/* Reads `length` bytes of `full`. The result is never longer, so `out` needs length + 1 bytes. */
void name_shorten(const char *full, size_t length, struct name_detail detail, char *out);

/* The length of a symbol without what compilers append to their copies and parts of a function: `.cold`, `.isra.0`. */
size_t name_stem_length(const char *symbol);

#endif
