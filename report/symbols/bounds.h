/* Where each function starts and ends, by .eh_frame, which stripping leaves in place. */
#ifndef PROF_BOUNDS_H
#define PROF_BOUNDS_H

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

struct bounds {
	const unsigned char *identity;
	Elf_Data *frames;
	uint64_t frames_address;

	/* The linker's search table, which spares reading all of a large binary's frames. */
	const uint8_t *table;
	size_t table_count;
	uint64_t table_base;

	struct ranges all; /* if it made none */
};

void bounds_open(struct bounds *bounds, const struct elf_file *file);
void bounds_free(struct bounds *bounds);

/* The start of the function that holds the address, or else the address itself. */
uint64_t bounds_start(const struct bounds *bounds, uint64_t address);

#endif
