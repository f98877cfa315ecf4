#include "symbols/scopes.h"

#include <dwarf.h>

enum index_kind { TOP_FUNCTIONS, ALL_FUNCTIONS, INLINED, CHILDREN_BY_PLACE, INDEX_KINDS };

enum { DEEPEST_NESTING = 256 };

void scopes_free(struct scopes *scopes)
{
	vec_each(index, &scopes->indexes)
		vec_free(index);
	vec_free(&scopes->indexes);
	vec_free(&scopes->dies);
	map_free(&scopes->index_of);
}

/* Linkers leave the code that they discard at address 0 or 1. */
void scopes_add_range(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value)
{
	if (start > 1)
		ranges_add(ranges, start, end, value);
}

void scopes_add_ranges(struct ranges *ranges, Dwarf_Die *die, uint64_t value)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		scopes_add_range(ranges, start, end, value);
}

static void add_code(struct scopes *scopes, struct ranges *index, Dwarf_Die *die)
{
	size_t before = index->count;

	scopes_add_ranges(index, die, scopes->dies.count);
	if (index->count > before)
		vec_push(&scopes->dies, *die);
}

static bool is_searched_through(enum index_kind kind, int tag)
{
	if (kind == TOP_FUNCTIONS)
		return tag == DW_TAG_namespace || tag == DW_TAG_module;
	if (kind == INLINED)
		return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
	return tag != DW_TAG_inlined_subroutine && tag != DW_TAG_enumeration_type;
}

/* Returns the last entry that it met. A damaged file may offer one again, as a sibling, at every level. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_NESTING
static const void *add_code_below(struct scopes *scopes, struct ranges *index, Dwarf_Die *parent, enum index_kind kind,
				  unsigned depth)
{
	const void *last = parent->addr;
	Dwarf_Die child;

	if (depth > DEEPEST_NESTING || dwarf_child(parent, &child) != 0)
		return last;
	do {
		int tag = dwarf_tag(&child);

		if (tag == (kind == INLINED ? DW_TAG_inlined_subroutine : DW_TAG_subprogram))
			add_code(scopes, index, &child);
		last = is_searched_through(kind, tag) ? add_code_below(scopes, index, &child, kind, depth + 1)
						      : child.addr;
	} while (dwarf_siblingof(&child, &child) == 0 && (const void *)child.addr > last);
	return last;
}

/* An entry's descendants lie between it and its next sibling. */
static void add_places_below(struct scopes *scopes, struct ranges *index, Dwarf_Die *parent)
{
	Dwarf_Die child, next;

	for (bool more = dwarf_child(parent, &child) == 0; more; child = next) {
		more = dwarf_siblingof(&child, &next) == 0;
		if (dwarf_haschildren(&child) > 0) {
			ranges_add(index, (uintptr_t)child.addr + 1, more ? (uintptr_t)next.addr : UINT64_MAX,
				   scopes->dies.count);
			vec_push(&scopes->dies, child);
		}
	}
}

static bool look_up(const struct scopes *scopes, const struct ranges *index, uint64_t key, Dwarf_Die *found)
{
	const struct range *range = ranges_find(index, key);

	if (range)
		*found = scopes->dies.items[range->value];
	return range;
}

static bool find_below(struct scopes *scopes, Dwarf_Die *parent, enum index_kind kind, uint64_t key, Dwarf_Die *found)
{
	uint32_t number = map_intern(&scopes->index_of, (uintptr_t)parent->addr * INDEX_KINDS + kind,
				     (uint32_t)scopes->indexes.count);

	if (number == scopes->indexes.count) {
		struct ranges index = {};

		if (kind == CHILDREN_BY_PLACE)
			add_places_below(scopes, &index, parent);
		else
			add_code_below(scopes, &index, parent, kind, 0);
		ranges_sort(&index);
		vec_push(&scopes->indexes, index);
	}
	return look_up(scopes, &scopes->indexes.items[number], key, found);
}

/* Few functions are inside a type or another function, and those hold most of a unit's entries. */
bool scopes_find_function(struct scopes *scopes, Dwarf_Die *unit, uint64_t address, Dwarf_Die *function)
{
	return find_below(scopes, unit, TOP_FUNCTIONS, address, function) ||
	       find_below(scopes, unit, ALL_FUNCTIONS, address, function);
}

bool scopes_find_inlined(struct scopes *scopes, Dwarf_Die *outer, uint64_t address, Dwarf_Die *inlined)
{
	return find_below(scopes, outer, INLINED, address, inlined);
}

bool scopes_find_parent(struct scopes *scopes, Dwarf_Die *die, Dwarf_Die *parent)
{
	Dwarf_Die scope;
	bool nested = false;

	if (!dwarf_diecu(die, &scope, nullptr, nullptr))
		return false;
	while (find_below(scopes, &scope, CHILDREN_BY_PLACE, (uintptr_t)die->addr, parent)) {
		scope = *parent;
		nested = true;
	}
	return nested;
}
