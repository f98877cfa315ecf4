/* Symbols: turns the addresses of a profile into functions, source lines, classes and variables.
 *
 * Nothing here fails. A binary that is missing, rebuilt or stripped yields `module+0xoffset` names and a warning,
 * never a wrong name. Files are opened, and debug information is read, only when an address in them is asked for.
 * Addresses are as the ELF file counts them. All that is returned lives as long as the symbolizer, and strings may
 * hold any bytes. One thread at a time. */
#ifndef PROF_SYMBOLS_H
#define PROF_SYMBOLS_H

#include <stddef.h>
#include <stdint.h>

struct symbolizer;
struct binary; /* an executable, a shared library, the vdso, or one process's generated code */

struct symbol_options {
	const char *const *debug_dirs; /* searched before /usr/lib/debug, for binaries as well as debug files */
	size_t debug_dir_count;
	const char *sysroot;  /* where the profiled machine's files are; null for / */
	bool debuginfod;      /* ask the servers in DEBUGINFOD_URLS for what is not found here */
	bool full_names;      /* do not shorten C++ and Rust names */
	uint64_t dwarf_limit; /* for speed, read only DWARF of up to this size in the binary itself; 0 reads all */
};

/* What the profile recorded of a binary. It is copied. */
struct binary_identity {
	const char *path;
	const uint8_t *build_id;
	size_t build_id_size;
	uint64_t file_size, file_mtime_ns; /* used when there is no build id; 0 if not known */
	const void *image;		   /* the whole ELF image of the vdso, or null */
	size_t image_size;
};

/* One object for each function of a binary, be it inlined, cloned or split into hot and cold parts. */
struct function {
	uint32_t id; /* dense, from 0, over the whole symbolizer */
	struct binary *binary;
	const char *name;      /* to show: `std::vector::push_back`. See symbolizer_settle_names() */
	const char *base_name; /* to match rules against: never has template arguments or parameters, never changes */
	const char *full_name; /* to match across builds: `std::vector<int, std::allocator<int> >::push_back(int&&)` */
	const char *mangled;   /* the linker's name, or else the full name */
	const char *file;      /* of the declaration; null if not known */
	uint32_t line;	       /* 0 if not known */
	uint64_t start;	       /* its address; 0 if it has only been seen inlined */
	bool unnamed;	       /* all its names are `module+0xstart` */
};

struct source_frame {
	const struct function *function;
	const char *file; /* where in the function: the address itself, or the call of the next frame. May be null */
	uint32_t line;
};

/* The function that holds an address and then those inlined there, outermost first. Never empty. */
struct source_chain {
	const struct source_frame *frames;
	size_t count;
};

/* The options are copied, but not the strings that they point to. */
struct symbolizer *symbolizer_create(const struct symbol_options *options);
void symbolizer_destroy(struct symbolizer *symbolizer);

/* Equal identities give the same binary. This is cheap: it opens no file. */
struct binary *symbolizer_binary(struct symbolizer *symbolizer, const struct binary_identity *identity);

/* The code of a process that is in no module, named from /tmp/perf-PID.map. Its addresses are absolute. A map last
 * written before the process started is another process's, and is left alone. */
struct binary *symbolizer_jit(struct symbolizer *symbolizer, uint32_t pid, uint64_t start_unix_ns);

/* Call this after the last binary_resolve() and before reading any `name`. Different functions of one binary that
 * would share a short name get back as much as tells them apart: parameters, template arguments or their file. */
void symbolizer_settle_names(struct symbolizer *symbolizer);

/* `address` is inside the instruction. Answers are cached. */
struct source_chain binary_resolve(struct binary *binary, uint64_t address);

/* The class of an object with this vtable pointer; for a make_shared block, `shared T`. Null if it is no vtable. */
const char *binary_class_name(struct binary *binary, uint64_t vtable_pointer);

/* The global or thread-local variable that covers the address, or the offset in the TLS block. Null if none does. */
const char *binary_variable_name(struct binary *binary, uint64_t address);
const char *binary_tls_name(struct binary *binary, uint64_t offset);

/* The type that this function allocates by its very name, as std::allocator<T>::allocate, std::make_unique<T> and
 * Rust's Box<T>::new do. Ask of a stack's frames from the leaf up while function_only_allocates(), and take the first
 * answer: further up, the block may be something that T's constructor made. Null if the name tells nothing. Cached. */
const char *function_allocated_type(const struct function *function);

/* Whether this is a standard library's allocation plumbing, which runs no constructor and so keeps the type open. */
bool function_only_allocates(const struct function *function);

const char *binary_name(const struct binary *binary); /* the last part of its path; `[vdso]`, `[jit]` */
const char *binary_path(const struct binary *binary);
bool binary_is_missing(const struct binary *binary); /* it was asked something, and no file of that build was found */

/* Sentences for the user, or null, about a binary that has been asked something. A warning is always worth showing:
 * the file was rebuilt or deleted, or its debug information cannot be read. The advice says how to get the symbols
 * of a stripped binary; show it when much of the cost is in its unnamed functions. */
const char *binary_warning(const struct binary *binary);
const char *binary_advice(struct binary *binary);

#endif
