#include "symbols/bounds.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum { FORMAT_BITS = 0x07, BASE_BITS = 0x70 };

/* The layout of .eh_frame_hdr. */
enum { COUNT_AT = 8, TABLE_AT = 12, TABLE_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4 };
enum column { COLUMN_START, COLUMN_ENTRY, COLUMNS };

/* 0 for the variable-length formats, which no linker's search table supports either. */
static size_t pointer_size(uint32_t encoding)
{
	switch (encoding & FORMAT_BITS) {
	case DW_EH_PE_udata4:
		return sizeof(uint32_t);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
		return sizeof(uint64_t);
	default:
		return 0;
	}
}

static uint64_t read_number(const uint8_t *bytes, uint32_t encoding)
{
	uint64_t value = 0;

	memcpy(&value, bytes, pointer_size(encoding));
	return (encoding & DW_EH_PE_signed) && pointer_size(encoding) == sizeof(int32_t) ? (uint64_t)(int32_t)value
											 : value;
}

/* Each letter of the augmentation has its data, in order; that of R is the encoding of addresses. */
static uint32_t address_encoding(const Dwarf_CIE *cie)
{
	size_t offset = 0;

	for (const char *letter = cie->augmentation; *letter && offset < cie->augmentation_data_size; letter++) {
		if (*letter == 'R')
			return cie->augmentation_data[offset];
		if (*letter == 'P')
			offset += 1 + pointer_size(cie->augmentation_data[offset]);
		else if (*letter == 'L')
			offset++;
	}
	return DW_EH_PE_absptr;
}

/* The code that the entry at this offset describes; empty for a CIE. Returns false at the end, or at a fault. */
static bool read_entry(const struct bounds *bounds, Dwarf_Off at, Dwarf_Off *next, struct range *code)
{
	Dwarf_CFI_Entry entry, common;
	Dwarf_Off unused;

	*code = (struct range){};
	if (dwarf_next_cfi(bounds->identity, bounds->frames, true, at, next, &entry) != 0)
		return false;
	if (dwarf_cfi_cie_p(&entry) || entry.fde.CIE_pointer >= bounds->frames->d_size ||
	    dwarf_next_cfi(bounds->identity, bounds->frames, true, entry.fde.CIE_pointer, &unused, &common) != 0 ||
	    !dwarf_cfi_cie_p(&common))
		return true;

	uint32_t encoding = address_encoding(&common.cie);
	size_t size = pointer_size(encoding);

	if (!size || entry.fde.end - entry.fde.start < (ptrdiff_t)(2 * size))
		return true;
	code->start = read_number(entry.fde.start, encoding);
	if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
		code->start += bounds->frames_address + (uint64_t)(entry.fde.start - (uint8_t *)bounds->frames->d_buf);
	code->end = code->start + read_number(entry.fde.start + size, encoding);
	return true;
}

/* Every linker uses these encodings. */
static void find_table(struct bounds *bounds, const struct elf_file *file)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4, TABLE_ENCODING };
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_file_section(file, ".eh_frame_hdr", &header), nullptr);

	if (!data || data->d_size < TABLE_AT || memcmp(data->d_buf, usual, sizeof(usual)) != 0)
		return;

	size_t count = read_number((uint8_t *)data->d_buf + COUNT_AT, DW_EH_PE_udata4);

	bounds->table = (uint8_t *)data->d_buf + TABLE_AT;
	bounds->table_count = count <= (data->d_size - TABLE_AT) / (COLUMNS * sizeof(int32_t)) ? count : 0;
	bounds->table_base = header.sh_addr;
}

void bounds_open(struct bounds *bounds, const struct elf_file *file)
{
	GElf_Shdr header;
	struct range code;

	bounds->frames = elf_rawdata(elf_file_section(file, ".eh_frame", &header), nullptr);
	if (!bounds->frames)
		return;
	bounds->frames_address = header.sh_addr;
	bounds->identity = (const unsigned char *)elf_getident(file->elf, nullptr);
	find_table(bounds, file);
	for (Dwarf_Off at = 0; !bounds->table_count && read_entry(bounds, at, &at, &code);)
		ranges_add(&bounds->all, code.start, code.end, 0);
	ranges_sort(&bounds->all);
}

void bounds_free(struct bounds *bounds)
{
	vec_free(&bounds->all);
}

static uint64_t table_cell(const struct bounds *bounds, size_t row, enum column column)
{
	return bounds->table_base +
	       read_number(bounds->table + (row * COLUMNS + column) * sizeof(int32_t), TABLE_ENCODING);
}

static const struct range *search_table(const struct bounds *bounds, uint64_t address, struct range *code)
{
	size_t low = 0, high = bounds->table_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table_cell(bounds, middle, COLUMN_START) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	/* An empty function may share its start with the next. */
	while (low--) {
		Dwarf_Off at = table_cell(bounds, low, COLUMN_ENTRY) - bounds->frames_address;

		if (at >= bounds->frames->d_size || !read_entry(bounds, at, &at, code))
			return nullptr;
		if (code->start != code->end)
			return code->start <= address && address < code->end ? code : nullptr;
	}
	return nullptr;
}

uint64_t bounds_start(const struct bounds *bounds, uint64_t address)
{
	struct range code;
	const struct range *found =
		bounds->table_count ? search_table(bounds, address, &code) : ranges_find(&bounds->all, address);

	return found ? found->start : address;
}
