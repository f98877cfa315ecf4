#include "symbols/debug_file.h"

#include "base/alloc.h"

#include <dwarf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NAME_BYTES = 24, ALIGNMENT = 8, LONGEST_UNIT_HEADER = 64 };

static constexpr uint64_t LARGEST_SECTION = 1ULL << 36;

static const char wanted[][NAME_BYTES] = {
	".debug_info",	 ".debug_line",	    ".debug_abbrev",  ".debug_str",   ".debug_line_str",    ".debug_addr",
	".debug_ranges", ".debug_rnglists", ".debug_aranges", ".debug_types", ".debug_str_offsets", ".gnu_debugaltlink",
};

enum { ENTRIES, LINES, FIRST_UNPACKED_AT_ONCE };
enum { WANTED = COUNT_OF(wanted), NAMES_SECTION = 1, FIRST_WANTED_SECTION };

struct image_head {
	Elf64_Ehdr file;
	Elf64_Shdr sections[FIRST_WANTED_SECTION + WANTED];
	char names[WANTED][NAME_BYTES];
};

static size_t padded_size(const struct packed *section)
{
	return (section->size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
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

static bool write_image(uint8_t *image, const struct elf_file *file, struct packed sections[WANTED])
{
	struct image_head *head = (struct image_head *)image;
	size_t offset = sizeof(*head);

	write_head(head, file);
	for (size_t i = 0; i < WANTED; offset += padded_size(&sections[i++])) {
		if (!sections[i].bytes)
			continue;
		head->sections[head->file.e_shnum++] = (Elf64_Shdr){ .sh_name = (Elf64_Word)(i * NAME_BYTES),
								     .sh_type = SHT_PROGBITS,
								     .sh_offset = offset,
								     .sh_size = sections[i].size };
		sections[i].out = image + offset;
		packed_reach(&sections[i], i < FIRST_UNPACKED_AT_ONCE ? 0 : UINT64_MAX);
		packed_free(&sections[i]);
		if (sections[i].damaged)
			return false;
	}
	return true;
}

static Dwarf *open_unpacked(struct debug_file *debug, const struct elf_file *file, struct packed sections[WANTED])
{
	size_t size = sizeof(struct image_head);

	for (size_t i = 0; i < WANTED; i++) {
		if (sections[i].size > LARGEST_SECTION)
			return nullptr;
		size += padded_size(&sections[i]);
	}
	void *image = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (image == MAP_FAILED)
		return nullptr;
	madvise(image, size, MADV_HUGEPAGE);
	debug->image = image;
	debug->image_size = size;
	if (!write_image(image, file, sections) || !elf_file_open_image(&debug->unpacked, image, size))
		return nullptr;
	debug->entries = sections[ENTRIES];
	debug->lines = sections[LINES];
	return dwarf_begin_elf(debug->unpacked.elf, DWARF_C_READ, nullptr);
}

/* From the descriptor libdw learns the file's folder, where it looks for .dwo files. */
static Dwarf *open_in_place(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return nullptr;
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);

	if (dwarf)
		elf_cntl(dwarf_getelf(dwarf), ELF_C_FDREAD);
	close(fd);
	return dwarf;
}

bool debug_file_open(struct debug_file *debug, const struct elf_file *file, const struct elf_file *binary)
{
	struct packed sections[WANTED];
	bool compressed = false;

	for (size_t i = 0; i < WANTED; i++) {
		sections[i] = packed_find(file, wanted[i]);
		compressed |= sections[i].compression != 0;
	}
	debug->dwarf = compressed || !file->path ? open_unpacked(debug, file, sections) : open_in_place(file->path);
	return debug->dwarf && ((compressed && elf_file_is_linked_from(file, binary)) || debug_file_complete(debug));
}

void debug_file_close(struct debug_file *debug)
{
	dwarf_end(debug->dwarf);
	packed_free(&debug->entries);
	packed_free(&debug->lines);
	elf_file_close(&debug->unpacked);
	if (debug->image)
		munmap(debug->image, debug->image_size);
	*debug = (struct debug_file){};
}

bool debug_file_complete(struct debug_file *debug)
{
	return packed_reach(&debug->entries, UINT64_MAX) && packed_reach(&debug->lines, UINT64_MAX);
}

bool debug_file_is_damaged(const struct debug_file *debug)
{
	return debug->entries.damaged || debug->lines.damaged;
}

/* As after link-time optimisation or dwz. The abbreviations name every form that the unit's entries use. */
static bool may_refer_to_others(Dwarf_Die *unit)
{
	size_t length = 0;
	unsigned form;

	for (Dwarf_Off at = 0;; at += length) {
		Dwarf_Abbrev *abbreviation = dwarf_getabbrev(unit, at, &length);

		if (!abbreviation || abbreviation == DWARF_END_ABBREV)
			return !abbreviation;
		for (size_t i = 0; dwarf_getabbrevattr(abbreviation, i, nullptr, &form, nullptr) == 0; i++)
			if (form == DW_FORM_ref_addr || form == DW_FORM_ref_sig8 || form == DW_FORM_indirect)
				return true;
	}
}

/* A table starts with its length. In 64-bit DWARF those four bytes are all ones, and so ask for everything. */
static bool reach_lines(struct packed *lines, Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Word start;
	uint32_t length;

	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &start) != 0 || start > lines->size ||
	    lines->size - start < sizeof(length))
		return true;
	if (!packed_reach(lines, start + sizeof(length)))
		return false;
	memcpy(&length, lines->out + start, sizeof(length));
	return packed_reach(lines, length == UINT32_MAX ? UINT64_MAX : start + sizeof(length) + length);
}

bool debug_file_unit(struct debug_file *debug, Dwarf_Off offset, Dwarf_Die *unit)
{
	Dwarf_Off end;
	size_t header_size;

	if (!packed_reach(&debug->entries, offset + LONGEST_UNIT_HEADER) ||
	    dwarf_nextcu(debug->dwarf, offset, &end, &header_size, nullptr, nullptr, nullptr) != 0 ||
	    !packed_reach(&debug->entries, end) || !dwarf_offdie(debug->dwarf, offset + header_size, unit))
		return false;
	if (debug->entries.done == debug->entries.size || may_refer_to_others(unit))
		return debug_file_complete(debug);
	return reach_lines(&debug->lines, unit);
}
