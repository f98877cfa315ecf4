/* An ELF file in memory. It holds no file descriptor. All zeros is "no file", which every function here accepts. */
#ifndef PROF_ELF_FILE_H
#define PROF_ELF_FILE_H

#include <gelf.h>
#include <stdint.h>

struct elf_file {
	Elf *elf;
	char *path; /* null for an image */
	uint64_t size, mtime_ns;
};

struct build_id {
	const uint8_t *bytes;
	size_t size;
};

/* On failure errno says why: ENOEXEC for what is not a regular ELF file. */
bool elf_file_open(struct elf_file *file, const char *path);
bool elf_file_open_image(struct elf_file *file, void *image, size_t size); /* the image must outlive it */
bool elf_file_open_minidebuginfo(struct elf_file *file, const struct elf_file *container);
void elf_file_close(struct elf_file *file);

bool elf_file_has_build_id(const struct elf_file *file, struct build_id id);

/* Whether the whole file has the checksum that the binary's .gnu_debuglink gives. */
bool elf_file_is_linked_from(const struct elf_file *file, const struct elf_file *binary);

/* Null if the section is absent or has no contents in this file. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* The file's bytes from this address to the end of its segment, or null. */
const uint8_t *elf_file_bytes_at(const struct elf_file *file, uint64_t address, size_t *available);

#endif
