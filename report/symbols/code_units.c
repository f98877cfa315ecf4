#include "symbols/code_units.h"

#include "symbols/scopes.h"

#include <string.h>

/* A set of .debug_aranges in 32-bit DWARF. Pairs of an address and a length follow, up to a pair of zeros. */
struct [[gnu::packed]] set_header {
	uint32_t length; /* of what follows it */
	uint16_t version;
	uint32_t unit;
	uint8_t address_size, segment_size;
	uint32_t padding;
};

enum { ARANGES_VERSION = 2 };

void code_units_free(struct code_units *units)
{
	vec_free(&units->code);
	vec_free(&units->dies);
	map_free(&units->opened);
}

/* dwarf_getaranges() would visit every unit, which means unpacking them all. A scan finds what this passes over. */
static void read_list(struct code_units *units)
{
	GElf_Shdr section;
	const struct elf_file file = { .elf = dwarf_getelf(units->file->dwarf) };
	Elf_Data *data = elf_getdata(elf_file_section(&file, ".debug_aranges", &section), nullptr);
	const char *bytes = data ? data->d_buf : nullptr;
	struct set_header set;
	uint64_t pair[2];

	for (size_t at = 0, end; bytes && at + sizeof(set) <= data->d_size; at = end) {
		memcpy(&set, bytes + at, sizeof(set));
		end = at + sizeof(set.length) + set.length;
		if (end > data->d_size || set.version != ARANGES_VERSION || set.address_size != sizeof(*pair) ||
		    set.segment_size)
			break;
		for (at += sizeof(set); at + sizeof(pair) <= end; at += sizeof(pair)) {
			memcpy(pair, bytes + at, sizeof(pair));
			scopes_add_range(&units->code, pair[0], pair[0] + pair[1], set.unit);
		}
	}
	ranges_sort(&units->code);
	units->state = UNITS_LISTED;
}

static void scan_units(struct code_units *units)
{
	Dwarf *dwarf = units->file->dwarf;
	Dwarf_Die unit;

	units->code.count = 0;
	units->state = UNITS_SCANNED;
	if (!debug_file_complete(units->file))
		return;
	for (Dwarf_CU *each = nullptr; dwarf_get_units(dwarf, each, &each, nullptr, nullptr, &unit, nullptr) == 0;)
		if (unit.addr)
			scopes_add_ranges(&units->code, &unit, dwarf_dieoffset(&unit) - dwarf_cuoffset(&unit));
	ranges_sort(&units->code);
}

static bool look_up(struct code_units *units, uint64_t address, Dwarf_Die *unit)
{
	const struct range *range = ranges_find(&units->code, address);

	if (!range)
		return false;

	uint32_t index = map_intern(&units->opened, range->value, (uint32_t)units->dies.count);

	if (index == units->dies.count)
		vec_push(&units->dies, debug_file_unit(units->file, range->value, unit) ? *unit : (Dwarf_Die){});
	*unit = units->dies.items[index];
	return unit->addr;
}

/* .debug_aranges is the cheap way, but clang's units are not in it. */
bool code_units_find(struct code_units *units, uint64_t address, Dwarf_Die *unit)
{
	if (units->state == UNITS_UNREAD)
		read_list(units);
	if (units->state == UNITS_LISTED) {
		if (look_up(units, address, unit) && dwarf_haspc(unit, address) > 0)
			return true;
		scan_units(units);
	}
	return look_up(units, address, unit);
}
