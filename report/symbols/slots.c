#include "symbols/slots.h"

#include "base/alloc.h"
#include "base/map.h"

#include <string.h>

enum { USUAL_STUB_BYTES = 16 };

static void index_relocations(struct slots *slots)
{
	GElf_Shdr header;
	GElf_Rela entry;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(slots->file->elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
			continue;
		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 0; gelf_getrela(data, i, &entry); i++)
			if (GELF_R_TYPE(entry.r_info) != R_X86_64_COPY)
				ranges_add(&slots->relocations, entry.r_offset, entry.r_offset + 1,
					   map_pair((uint32_t)elf_ndxscn(section), (uint32_t)i));
	}
	ranges_sort(&slots->relocations);
	slots->indexed = true;
}

static struct slot relocate(Elf *elf, uint64_t place)
{
	Elf_Scn *section = elf_getscn(elf, place >> 32);
	GElf_Shdr header;
	GElf_Rela entry;
	GElf_Sym symbol;

	if (!gelf_getshdr(section, &header) || !gelf_getrela(elf_getdata(section, NULL), (int)(uint32_t)place, &entry))
		return (struct slot){ 0 };
	if (!GELF_R_SYM(entry.r_info))
		return (struct slot){ .address = (uint64_t)entry.r_addend };

	Elf_Scn *symbols = elf_getscn(elf, header.sh_link);

	if (!gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(entry.r_info), &symbol))
		return (struct slot){ 0 };
	return (struct slot){ .symbol = elf_strptr(elf, header.sh_link, symbol.st_name),
			      .address =
				      symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value + (uint64_t)entry.r_addend };
}

struct slot slots_read(struct slots *slots, uint64_t address)
{
	struct slot slot = { 0 };
	size_t available;

	if (!slots->indexed)
		index_relocations(slots);

	const struct range *relocation = ranges_find(&slots->relocations, address);
	const uint8_t *bytes = elf_file_bytes_at(slots->file, address, &available);

	if (relocation)
		return relocate(slots->file->elf, relocation->value);
	if (bytes && available >= sizeof(slot.address))
		memcpy(&slot.address, bytes, sizeof(slot.address));
	return slot;
}

void slots_free(struct slots *slots)
{
	vec_free(&slots->relocations);
}

/* A stub has `jmp *slot(%rip)` after any endbr64, bnd prefix or move of its index. */
static bool decode_stub(const struct elf_file *file, uint64_t start, size_t size, uint64_t *slot_address)
{
	static const uint8_t jump[] = { 0xff, 0x25 };
	int32_t distance;
	size_t available;
	const uint8_t *stub = elf_file_bytes_at(file, start, &available);
	const uint8_t *found =
		stub && available >= size ? memmem(stub, size - sizeof(distance), jump, sizeof(jump)) : NULL;

	if (!found)
		return false;
	memcpy(&distance, found + sizeof(jump), sizeof(distance));
	*slot_address = start + (uint64_t)(found - stub) + sizeof(jump) + sizeof(distance) + (uint64_t)distance;
	return true;
}

bool plt_stub_at(const struct elf_file *file, uint64_t address, uint64_t *start, uint64_t *slot_address)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		if (!elf_file_section(file, sections[i], &header) || address - header.sh_addr >= header.sh_size)
			continue;
		size_t size = header.sh_entsize == sizeof(uint64_t) ? sizeof(uint64_t) : USUAL_STUB_BYTES;

		*start = address - (address - header.sh_addr) % size;
		return decode_stub(file, *start, size, slot_address);
	}
	return false;
}
