#include "symbols/slots.h"

#include "base/alloc.h"
#include "base/map.h"

#include <string.h>

enum { USUAL_STUB_BYTES = 16 };

/* Linkers put the relative relocations first and in order. They are most of them, and need no index. */
static int count_ordered(Elf_Data *data)
{
	const Elf64_Rela *entries = data && data->d_type == ELF_T_RELA ? data->d_buf : nullptr;
	size_t total = entries ? data->d_size / sizeof(*entries) : 0, count = 0;

	while (count < total && GELF_R_TYPE(entries[count].r_info) == R_X86_64_RELATIVE &&
	       (!count || entries[count].r_offset > entries[count - 1].r_offset))
		count++;
	return (int)count;
}

static void index_section(struct slots *slots, Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, nullptr);
	int first = slots->ordered ? 0 : count_ordered(data);
	GElf_Rela entry;

	if (first) {
		slots->ordered = data->d_buf;
		slots->ordered_count = (size_t)first;
	}
	for (int i = first; gelf_getrela(data, i, &entry); i++)
		if (GELF_R_TYPE(entry.r_info) != R_X86_64_COPY)
			ranges_add(&slots->others, entry.r_offset, entry.r_offset + 1,
				   map_pair((uint32_t)elf_ndxscn(section), (uint32_t)i));
}

static void index_relocations(struct slots *slots)
{
	GElf_Shdr header;

	for (Elf_Scn *section = nullptr; (section = elf_nextscn(slots->file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA && (header.sh_flags & SHF_ALLOC))
			index_section(slots, section);
	ranges_sort(&slots->others);
	slots->indexed = true;
}

static int compare_offset(const void *address, const void *entry)
{
	return COMPARE(*(const uint64_t *)address, ((const Elf64_Rela *)entry)->r_offset);
}

static struct slot relocate(Elf *elf, uint64_t place)
{
	Elf_Scn *section = elf_getscn(elf, place >> 32);
	GElf_Shdr header;
	GElf_Rela entry;
	GElf_Sym symbol;

	if (!gelf_getshdr(section, &header) ||
	    !gelf_getrela(elf_getdata(section, nullptr), (int)(uint32_t)place, &entry))
		return (struct slot){};
	if (!GELF_R_SYM(entry.r_info))
		return (struct slot){ .address = (uint64_t)entry.r_addend };

	Elf_Scn *symbols = elf_getscn(elf, header.sh_link);

	if (!gelf_getshdr(symbols, &header) ||
	    !gelf_getsym(elf_getdata(symbols, nullptr), (int)GELF_R_SYM(entry.r_info), &symbol))
		return (struct slot){};
	return (struct slot){ .symbol = elf_strptr(elf, header.sh_link, symbol.st_name),
			      .address =
				      symbol.st_shndx == SHN_UNDEF ? 0 : symbol.st_value + (uint64_t)entry.r_addend };
}

struct slot slots_read(struct slots *slots, uint64_t address)
{
	struct slot slot = {};
	size_t available;

	if (!slots->indexed)
		index_relocations(slots);

	const Elf64_Rela *relative = slots->ordered ? bsearch(&address, slots->ordered, slots->ordered_count,
							      sizeof(*relative), compare_offset)
						    : nullptr;
	const struct range *relocation = ranges_find(&slots->others, address);
	const uint8_t *bytes = elf_file_bytes_at(slots->file, address, &available);

	if (relative)
		return (struct slot){ .address = (uint64_t)relative->r_addend };
	if (relocation)
		return relocate(slots->file->elf, relocation->value);
	if (bytes && available >= sizeof(slot.address))
		memcpy(&slot.address, bytes, sizeof(slot.address));
	return slot;
}

void slots_free(struct slots *slots)
{
	vec_free(&slots->others);
	vec_free(&slots->stubs);
}

/* A stub has `jmp *slot(%rip)` after any endbr64, bnd prefix or move of its index. */
static bool decode_stub(const struct elf_file *file, uint64_t start, size_t size, uint64_t *slot_address)
{
	static const uint8_t jump[] = { 0xff, 0x25 };
	int32_t distance;
	size_t available;
	const uint8_t *stub = elf_file_bytes_at(file, start, &available);
	const uint8_t *found =
		stub && available >= size ? memmem(stub, size - sizeof(distance), jump, sizeof(jump)) : nullptr;

	if (!found)
		return false;
	memcpy(&distance, found + sizeof(jump), sizeof(distance));
	*slot_address = start + (uint64_t)(found - stub) + sizeof(jump) + sizeof(distance) + (uint64_t)distance;
	return true;
}

static void find_stubs(struct slots *slots)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;

	for (size_t i = 0; i < COUNT_OF(sections); i++)
		if (elf_file_section(slots->file, sections[i], &header))
			ranges_add(&slots->stubs, header.sh_addr, header.sh_addr + header.sh_size,
				   header.sh_entsize == sizeof(uint64_t) ? sizeof(uint64_t) : USUAL_STUB_BYTES);
	ranges_sort(&slots->stubs);
	slots->has_stubs = true;
}

bool slots_stub_at(struct slots *slots, uint64_t address, uint64_t *start, uint64_t *slot_address)
{
	if (!slots->has_stubs)
		find_stubs(slots);

	const struct range *section = ranges_find(&slots->stubs, address);

	if (!section)
		return false;
	*start = address - (address - section->start) % section->value;
	return decode_stub(slots->file, *start, section->value, slot_address);
}
