/* Finds the very files that a profile was made with. What does not match the recorded identity is never returned. */
#ifndef PROF_LOCATE_H
#define PROF_LOCATE_H

#include "symbols/elf_file.h"
#include "symbols/symbols.h"

/* On failure errno says what is at the recorded path: ESTALE for another build. */
bool locate_binary(struct elf_file *found, const struct symbol_options *options,
		   const struct binary_identity *identity);

/* A separate file with DWARF or a full symbol table. `binary` may be no file. */
bool locate_debug_file(struct elf_file *found, const struct symbol_options *options,
		       const struct binary_identity *identity, const struct elf_file *binary);

/* The file into which dwz moved what several debug files share. `referrer` names it by `name` and `id`. */
bool locate_shared_debug_file(struct elf_file *found, const struct symbol_options *options,
			      const struct elf_file *referrer, const char *name, struct build_id id);

#endif
