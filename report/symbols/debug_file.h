/* Opens a file's DWARF. libdw would inflate every compressed section with zlib, and before 0.189 knows no zstd. So a
 * compressed file is copied to memory with only the sections that we read, unpacked by faster libraries. The two
 * largest, the entries and the lines, are unpacked only up to the last unit that has been asked for.
 * Most damage still inflates, to wrong lines and names, and zlib's checksum comes last. So that is done only in a file
 * that its binary has a checksum of, as a distribution's has. Any other is unpacked whole. */
#ifndef PROF_DEBUG_FILE_H
#define PROF_DEBUG_FILE_H

#include "symbols/packed.h"

#include <elfutils/libdw.h>

struct debug_file {
	Dwarf *dwarf; /* reach its entries through the functions below */
	struct elf_file unpacked;
	void *image;
	size_t image_size;
	struct packed entries, lines;
};

/* Close it whether or not this succeeds. `file` must outlive it. `binary` may be the same file, or no file. */
bool debug_file_open(struct debug_file *debug, const struct elf_file *file, const struct elf_file *binary);
void debug_file_close(struct debug_file *debug);

/* The unit whose header is at this offset. All that it refers to can then be read. */
bool debug_file_unit(struct debug_file *debug, Dwarf_Off offset, Dwarf_Die *unit);

/* Makes every unit readable. Returns false if the file is damaged. */
bool debug_file_complete(struct debug_file *debug);

/* Whether unpacking has met a fault. */
bool debug_file_is_damaged(const struct debug_file *debug);

#endif
