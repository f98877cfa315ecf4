#include "symbols/bounds.h"

#include "base/map.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum { FORMAT_BITS = 0x07, BASE_BITS = 0x70 };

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

static void add_function(struct ranges *bounds, const Dwarf_FDE *fde, uint32_t encoding, uint64_t fde_address)
{
	size_t size = pointer_size(encoding);

	if (encoding == NONE || !size || fde->end - fde->start < (ptrdiff_t)(2 * size))
		return;
	uint64_t start =
		read_number(fde->start, encoding) + ((encoding & BASE_BITS) == DW_EH_PE_pcrel ? fde_address : 0);

	ranges_add(bounds, start, start + read_number(fde->start + size, encoding), 0);
}

void bounds_read(struct ranges *bounds, const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_file_section(file, ".eh_frame", &header), NULL);
	const unsigned char *identity = (const unsigned char *)elf_getident(file->elf, NULL);
	struct map encodings = { 0 };
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0, next; data && dwarf_next_cfi(identity, data, true, at, &next, &entry) == 0; at = next) {
		if (dwarf_cfi_cie_p(&entry))
			map_set(&encodings, at, address_encoding(&entry.cie));
		else
			add_function(bounds, &entry.fde, map_get(&encodings, entry.fde.CIE_pointer),
				     header.sh_addr + (uint64_t)(entry.fde.start - (const uint8_t *)data->d_buf));
	}
	map_free(&encodings);
	ranges_sort(bounds);
}
