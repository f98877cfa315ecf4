#include "symbols/debug_file.h"

#include "base/alloc.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum { COMPRESSED_WITH_ZSTD = 2, NAME_BYTES = 24, ALIGNMENT = 8 };

#define LARGEST_SECTION (1ULL << 36)

static const char wanted[][NAME_BYTES] = {
	".debug_info",	  ".debug_abbrev", ".debug_str",	 ".debug_line_str",
	".debug_line",	  ".debug_addr",   ".debug_ranges",	 ".debug_rnglists",
	".debug_aranges", ".debug_types",  ".debug_str_offsets", ".gnu_debugaltlink",
};

enum { WANTED = COUNT_OF(wanted), NAMES_SECTION = 1, FIRST_WANTED_SECTION };

struct image_head {
	Elf64_Ehdr file;
	Elf64_Shdr sections[FIRST_WANTED_SECTION + WANTED];
	char names[WANTED][NAME_BYTES];
};

struct packed_section {
	const char *bytes;
	size_t size;
	Elf64_Chdr unpacked; /* ch_type is 0 if it is not compressed */
};

static struct packed_section find_packed(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_file_section(file, name, &header), NULL);
	struct packed_section section = { 0 };

	if (!data || !data->d_buf)
		return section;
	section = (struct packed_section){ data->d_buf, data->d_size, { .ch_size = data->d_size } };
	if ((header.sh_flags & SHF_COMPRESSED) && section.size >= sizeof(section.unpacked)) {
		memcpy(&section.unpacked, section.bytes, sizeof(section.unpacked));
		section.bytes += sizeof(section.unpacked);
		section.size -= sizeof(section.unpacked);
	}
	return section;
}

static bool unpack(const struct packed_section *section, char *out)
{
	size_t size = section->unpacked.ch_size;

	if (section->unpacked.ch_type == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(out, size, section->bytes, section->size) == size;
	if (section->unpacked.ch_type != ELFCOMPRESS_ZLIB)
		return size == section->size && memcpy(out, section->bytes, size);

	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool whole = inflater && libdeflate_zlib_decompress(inflater, section->bytes, section->size, out, size, NULL) ==
					 LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return whole;
}

static size_t padded_size(const struct packed_section *section)
{
	return (section->unpacked.ch_size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void write_head(struct image_head *head, const struct elf_file *file)
{
	gelf_getehdr(file->elf, &head->file);
	head->file.e_phoff = head->file.e_phnum = 0;
	head->file.e_shoff = offsetof(struct image_head, sections);
	head->file.e_shnum = FIRST_WANTED_SECTION;
	head->file.e_shstrndx = NAMES_SECTION;
	head->sections[NAMES_SECTION] = (Elf64_Shdr){ .sh_name = NAME_BYTES - 1,
						      .sh_type = SHT_STRTAB,
						      .sh_offset = offsetof(struct image_head, names),
						      .sh_size = sizeof(wanted) };
	memcpy(head->names, wanted, sizeof(wanted));
}

static bool write_image(char *image, const struct elf_file *file, const struct packed_section sections[WANTED])
{
	struct image_head *head = (struct image_head *)image;
	size_t offset = sizeof(*head);

	write_head(head, file);
	for (size_t i = 0; i < WANTED; offset += padded_size(&sections[i++])) {
		if (!sections[i].size)
			continue;
		head->sections[head->file.e_shnum++] = (Elf64_Shdr){ .sh_name = (Elf64_Word)(i * NAME_BYTES),
								     .sh_type = SHT_PROGBITS,
								     .sh_offset = offset,
								     .sh_size = sections[i].unpacked.ch_size };
		if (!unpack(&sections[i], image + offset))
			return false;
	}
	return true;
}

static Dwarf *open_unpacked(struct debug_file *debug, const struct elf_file *file,
			    const struct packed_section sections[WANTED])
{
	size_t size = sizeof(struct image_head);

	for (size_t i = 0; i < WANTED; i++) {
		if (sections[i].unpacked.ch_size > LARGEST_SECTION)
			return NULL;
		size += padded_size(&sections[i]);
	}
	void *image = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (image == MAP_FAILED)
		return NULL;
	madvise(image, size, MADV_HUGEPAGE);
	debug->image = image;
	debug->image_size = size;
	if (!write_image(image, file, sections) || !elf_file_open_image(&debug->unpacked, image, size))
		return NULL;
	return dwarf_begin_elf(debug->unpacked.elf, DWARF_C_READ, NULL);
}

/* From the descriptor libdw learns the file's folder, where it looks for .dwo files. */
static Dwarf *open_in_place(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return NULL;
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);

	if (dwarf)
		elf_cntl(dwarf_getelf(dwarf), ELF_C_FDREAD);
	close(fd);
	return dwarf;
}

bool debug_file_open(struct debug_file *debug, const struct elf_file *file)
{
	struct packed_section sections[WANTED];
	bool compressed = false;

	for (size_t i = 0; i < WANTED; i++) {
		sections[i] = find_packed(file, wanted[i]);
		compressed |= sections[i].unpacked.ch_type != 0;
	}
	debug->dwarf = compressed || !file->path ? open_unpacked(debug, file, sections) : open_in_place(file->path);
	return debug->dwarf;
}

void debug_file_close(struct debug_file *debug)
{
	dwarf_end(debug->dwarf);
	elf_file_close(&debug->unpacked);
	if (debug->image)
		munmap(debug->image, debug->image_size);
	*debug = (struct debug_file){ 0 };
}
