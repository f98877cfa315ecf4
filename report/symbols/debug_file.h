/* Opens a file's DWARF. libdw would inflate every compressed section with zlib, and before 0.189 knows no zstd. So a
 * compressed file is first copied to memory with only the sections that we read, unpacked by faster libraries. */
#ifndef PROF_DEBUG_FILE_H
#define PROF_DEBUG_FILE_H

#include "symbols/elf_file.h"

#include <elfutils/libdw.h>

struct debug_file {
	Dwarf *dwarf;
	struct elf_file unpacked;
	void *image;
	size_t image_size;
};

/* Close it whether or not this succeeds. */
bool debug_file_open(struct debug_file *debug, const struct elf_file *file);
void debug_file_close(struct debug_file *debug);

#endif
