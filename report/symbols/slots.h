/* What the loader puts into a binary's pointers. On disk they may be zero, with the value in a relocation.
 * With their PLT stubs, this is all that the symbolizer knows of a CPU. */
#ifndef PROF_SLOTS_H
#define PROF_SLOTS_H

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

struct slots {
	const struct elf_file *file;
	bool indexed; /* the relocations are read at first need */
	const Elf64_Rela *ordered;
	size_t ordered_count;
	struct ranges others; /* the value is a section and an index in it */
	bool has_stubs;
	struct ranges stubs; /* the PLT sections; the value is the size of a stub */
};

struct slot {
	const char *symbol; /* if the pointer is to a symbol */
	uint64_t address;   /* 0 if it is null, cannot be read or leads to another module */
};

struct slot slots_read(struct slots *slots, uint64_t address);
void slots_free(struct slots *slots);

/* Whether the address is in a PLT stub; if so, its start and the address of the slot that it jumps through. */
bool slots_stub_at(struct slots *slots, uint64_t address, uint64_t *start, uint64_t *slot_address);

#endif
