#include "symbols/spelling.h"

#include "base/alloc.h"

#include <dwarf.h>
#include <string.h>

/* Bounds the recursion, and the work that a damaged file can cause. */
enum { MOST_STEPS = 400, MOST_REFERENCES = 8 };

struct speller {
	struct scopes *scopes;
	VEC(char) text;
	unsigned steps;
};

static const struct {
	const char *gcc, *demangler;
} integer_names[] = {
	{ "long int", "long" },		  { "long unsigned int", "unsigned long" },
	{ "short int", "short" },	  { "short unsigned int", "unsigned short" },
	{ "long long int", "long long" }, { "long long unsigned int", "unsigned long long" },
};

static const struct {
	int tag;
	const char *suffix;
} type_suffixes[] = {
	{ DW_TAG_pointer_type, "*" },	       { DW_TAG_reference_type, "&" }, { DW_TAG_rvalue_reference_type, "&&" },
	{ DW_TAG_const_type, " const" },       { DW_TAG_array_type, "[]" },    { DW_TAG_volatile_type, " volatile" },
	{ DW_TAG_subroutine_type, " ()" },     { DW_TAG_typedef, "" },	       { DW_TAG_restrict_type, "" },
	{ DW_TAG_ptr_to_member_type, " ::*" },
};

static bool follow(Dwarf_Die *die, unsigned attribute_name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(die, attribute_name, &attribute), target);
}

Dwarf_Die die_declaration(Dwarf_Die *die)
{
	Dwarf_Die current = *die, next;

	for (int i = 0; i < MOST_REFERENCES; i++, current = next)
		if (!follow(&current, DW_AT_abstract_origin, &next) && !follow(&current, DW_AT_specification, &next))
			break;
	return current;
}

static void put(struct speller *speller, const char *text)
{
	for (; *text; text++)
		vec_push(&speller->text, *text);
}

static const char *own_name(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	int tag = dwarf_tag(die);

	if (!name)
		return tag == DW_TAG_namespace ? "(anonymous namespace)" : "{lambda}";
	for (size_t i = 0; tag == DW_TAG_base_type && i < COUNT_OF(integer_names); i++)
		if (strcmp(name, integer_names[i].gcc) == 0)
			return integer_names[i].demangler;
	return name;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void put_qualified(struct speller *speller, Dwarf_Die *die)
{
	Dwarf_Die declaration = die_declaration(die), parent;

	if (++speller->steps < MOST_STEPS && scopes_find_parent(speller->scopes, &declaration, &parent))
		put_qualified(speller, &parent);
	if (dwarf_tag(die) == DW_TAG_lexical_block)
		return;
	if (speller->text.count && !strchr("( ", *vec_last(&speller->text)))
		put(speller, "::");
	put(speller, own_name(&declaration));
}

static const char *type_suffix(int tag)
{
	for (size_t i = 0; i < COUNT_OF(type_suffixes); i++)
		if (type_suffixes[i].tag == tag)
			return type_suffixes[i].suffix;
	return NULL;
}

/* A parameter's own const is no part of the signature. */
// NOLINTNEXTLINE(misc-no-recursion)
static void put_type_of(struct speller *speller, Dwarf_Die *owner, bool outermost)
{
	Dwarf_Attribute attribute;
	Dwarf_Die type;

	if (++speller->steps >= MOST_STEPS ||
	    !dwarf_formref_die(dwarf_attr_integrate(owner, DW_AT_type, &attribute), &type)) {
		put(speller, "void");
		return;
	}
	int tag = dwarf_tag(&type);
	const char *suffix = type_suffix(tag);

	if (!suffix && !dwarf_diename(&type) && dwarf_tag(owner) == DW_TAG_typedef) {
		put_qualified(speller, owner);
	} else if (!suffix) {
		put_qualified(speller, &type);
	} else {
		bool hidden = !*suffix || (outermost && tag == DW_TAG_const_type);

		put_type_of(speller, &type, outermost && hidden);
		put(speller, hidden ? "" : suffix);
	}
}

static void put_parameters(struct speller *speller, Dwarf_Die *function)
{
	const char *separator = "";
	Dwarf_Die child;

	put(speller, "(");
	for (bool more = dwarf_child(function, &child) == 0; more; more = dwarf_siblingof(&child, &child) == 0) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter || dwarf_hasattr(&child, DW_AT_artificial))
			continue;
		put(speller, separator);
		put_type_of(speller, &child, true);
		separator = ", ";
	}
	put(speller, ")");
}

char *spell_function(struct scopes *scopes, Dwarf_Die *function)
{
	struct speller speller = { .scopes = scopes };
	Dwarf_Die declaration = die_declaration(function);

	put_qualified(&speller, &declaration);
	put_parameters(&speller, &declaration);
	vec_push(&speller.text, '\0');
	return speller.text.items;
}
