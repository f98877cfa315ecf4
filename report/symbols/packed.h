/* A section that may be compressed, and is unpacked only as far as it is wanted. All zeros is an empty one. */
#ifndef PROF_PACKED_H
#define PROF_PACKED_H

#include "symbols/elf_file.h"

struct packed {
	const uint8_t *bytes; /* in the file */
	size_t byte_count;
	uint32_t compression; /* ELFCOMPRESS_*, or 0 */
	uint64_t size;	      /* when it is unpacked */

	uint8_t *out; /* the caller sets this to `size` bytes of room */
	uint64_t done;
	bool damaged;
	struct inflate_state *inflater;
};

struct packed packed_find(const struct elf_file *file, const char *name);
void packed_free(struct packed *packed);

/* Unpacks at least the first `end` bytes, or all that there are. Returns false if the section is damaged. */
bool packed_reach(struct packed *packed, uint64_t end);

#endif
