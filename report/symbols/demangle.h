/* Mangled C++ and Rust names. Each result is for the caller to free, or null if the text is not mangled. */
#ifndef PROF_DEMANGLE_H
#define PROF_DEMANGLE_H

/* With parameters, but without a template's return type, a requires-clause or Rust's hash. */
char *demangle_symbol(const char *symbol, bool *is_rust);
char *demangle_type(const char *type);

/* Whether it starts as a C++ or Rust symbol does. Null does not. */
bool is_mangled_symbol(const char *symbol);

#endif
