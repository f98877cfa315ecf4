/* The symbolizer's state, for the files of this folder. */
#ifndef PROF_BINARY_H
#define PROF_BINARY_H

#include "base/intern.h"
#include "symbols/bounds.h"
#include "symbols/code_units.h"
#include "symbols/scopes.h"
#include "symbols/shorten.h"
#include "symbols/slots.h"
#include "symbols/symbol_table.h"
#include "symbols/symbols.h"

struct function_record {
	struct function function; /* first, so that a pointer to either is one to both */
	const char *source;	  /* the file by the symbol table, for want of DWARF */
	const char *detailed;	  /* what its short names are cut from; null unless it is C++ or Rust */
	bool has_placeholders;	  /* its name says `T` and not the type */
	bool has_inlines;	  /* DWARF describes it, so the functions inlined into it are seen */
	bool is_declared;	  /* DWARF gives its file and line */
	bool type_sought;
	const char *allocated_type;
};

struct symbolizer {
	struct symbol_options options;
	struct arena arena;
	struct interner texts;
	struct interner binary_keys, function_keys; /* their ids index the two arrays */
	VEC(struct binary *) binaries;
	VEC(struct function_record *) functions;
};

struct debug_info {
	struct debug_file own, shared;
	struct elf_file shared_file;
	struct code_units units; /* has a file if all this can be used */
	struct scopes scopes;
	struct map function_of; /* by the place of an entry */
	struct map path_of;	/* by libdw's pointer to a file name */
};

struct jit_map {
	uint32_t pid; /* 0 for a real binary */
	uint64_t start_unix_ns;
	const char *path;
	long bytes_read;
	struct ranges code; /* the value is a line's number and its text's id */
};

struct binary {
	struct symbolizer *symbolizer;
	uint32_t id;
	struct binary_identity identity;
	const char *name, *warning;

	/* Each of these is loaded at first need, by the function of its name. */
	bool has_files, has_symbols, has_bounds, has_debug_info;
	struct elf_file file, separate, mini;
	struct symbol_table symbols;
	struct bounds bounds;
	struct debug_info debug;
	struct slots slots;
	struct jit_map jit;

	struct map function_of_symbol; /* by its entry, as demangling is slow */
	struct map chain_of;	       /* by address */
	VEC(struct source_chain) chains;
};

/* binary.c */
const struct elf_file *binary_file(struct binary *binary);
struct symbol_table *binary_symbols(struct binary *binary);
const struct bounds *binary_bounds(struct binary *binary);
bool binary_unit_at(struct binary *binary, uint64_t address, Dwarf_Die *unit); /* false without DWARF for it */
[[gnu::format(printf, 2, 3)]] void binary_warn(struct binary *binary, const char *format, ...);
void binary_close(struct binary *binary);

/* functions.c. Two descriptions with the same full name, file and instance are of one function. */
struct function_description {
	enum { NAME_SYMBOL, NAME_SPELLED, NAME_TEXT } form; /* mangled or not; C++ as the demangler spells it; or any */
	const char *symbol;
	const char *generics; /* the `<...>` of a Rust instance, if known */
	const char *suffix;   /* to add to all its names */
	const char *own_file; /* for a function that is private to a file */
	uint64_t instance;    /* tells apart what the rest does not */
};

struct function_record *function_get(struct binary *binary, const struct function_description *description);
const char *symbolizer_shorten(struct symbolizer *symbolizer, const char *full, size_t length,
			       struct name_detail detail);
[[gnu::format(printf, 2, 3)]] const char *symbolizer_format(struct symbolizer *symbolizer, const char *format, ...);

/* sources.c */
struct frames {
	struct source_frame *items;
	size_t count, capacity;
};

/* Appends the functions that DWARF has at the address. Where it has only a line, the one frame has no function. */
void sources_find(struct binary *binary, uint64_t address, struct frames *frames);

/* jit.c */
const char *jit_name_at(struct binary *binary, uint64_t address); /* or null */

/* types.c */
const char *type_for_people(struct symbolizer *symbolizer, const char *type, size_t length);

#endif
