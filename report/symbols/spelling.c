#include "symbols/spelling.h"

#include "base/alloc.h"
#include "base/pattern.h"
#include "symbols/name_text.h"
#include "symbols/reword.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Bounds the recursion, and the work that a damaged file can cause. */
enum { MOST_STEPS = 2000, MOST_REFERENCES = 8 };

struct speller {
	struct scopes *scopes;
	VEC(char) text;
	unsigned steps;
};

/* Each before any that it starts with. */
static const struct {
	const char *gcc, *demangler;
} wordings[] = {
	{ "long long unsigned int", "unsigned long long" }, { "long long int", "long long" },
	{ "long unsigned int", "unsigned long" },	    { "long int", "long" },
	{ "short unsigned int", "unsigned short" },	    { "short int", "short" },
	{ "__int128 unsigned", "unsigned __int128" },	    { "{anonymous}", "(anonymous namespace)" },
};

/* The types that are made from another. Those with no sign are spelled around it, or not at all. */
static const struct {
	int tag;
	const char *sign;
} derived_types[] = {
	{ DW_TAG_pointer_type, "*" },	      { DW_TAG_reference_type, "&" }, { DW_TAG_rvalue_reference_type, "&&" },
	{ DW_TAG_const_type, " const" },      { DW_TAG_array_type, "" },      { DW_TAG_volatile_type, " volatile" },
	{ DW_TAG_subroutine_type, "" },	      { DW_TAG_typedef, "" },	      { DW_TAG_restrict_type, "" },
	{ DW_TAG_ptr_to_member_type, "::*" },
};

#define each_child(child, parent)                                                                                      \
	for (bool more = dwarf_child(parent, child) == 0; more; more = dwarf_siblingof(child, child) == 0)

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

/* The length of what was taken from the start of `name`, or 0. */
static size_t put_wording(struct speller *speller, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(wordings); i++) {
		const char *rest = after_prefix(name, wordings[i].gcc);

		if (rest && !name_is_word(*rest)) {
			put(speller, wordings[i].demangler);
			return (size_t)(rest - name);
		}
	}
	return 0;
}

/* A name has its template arguments in gcc's own words, where `f()::<lambda(int)>` would pass for more of them. */
static void put_name(struct speller *speller, const char *name)
{
	VEC(const char *) lambda_ends = {};

	for (const char *at = name; *at;) {
		size_t taken = at == name || !name_is_word(at[-1]) ? put_wording(speller, at) : 0;
		char letter = *at;

		if (!taken && after_prefix(at, "<lambda(") && (at == name || !name_is_word(at[-1]))) {
			vec_push(&lambda_ends, at + 1 + name_argument_length(at + 1));
			letter = '{';
		} else if (lambda_ends.count && at == *vec_last(&lambda_ends)) {
			lambda_ends.count--;
			letter = '}';
		}
		if (!taken)
			vec_push(&speller->text, letter);
		at += taken ?: 1;
	}
	vec_free(&lambda_ends);
}

/* Only the call operator shows it, unless the type is a mere declaration. */
static bool is_lambda(Dwarf_Die *type)
{
	Dwarf_Die member;

	each_child(&member, type)
		if (after_prefix(dwarf_diename(&member), "operator()"))
			return true;
	return dwarf_tag(type) != DW_TAG_enumeration_type && dwarf_haschildren(type) <= 0;
}

static const char *stand_in_name(Dwarf_Die *die)
{
	if (dwarf_tag(die) == DW_TAG_namespace)
		return "(anonymous namespace)";
	return is_lambda(die) ? "{lambda}" : "{unnamed type}";
}

// NOLINTBEGIN(misc-no-recursion): bounded by MOST_STEPS

static void put_qualified(struct speller *speller, Dwarf_Die *die)
{
	Dwarf_Die declaration = die_declaration(die), parent;
	size_t start = speller->text.count;

	if (++speller->steps < MOST_STEPS && scopes_find_parent(speller->scopes, &declaration, &parent))
		put_qualified(speller, &parent);
	if (dwarf_tag(die) == DW_TAG_lexical_block)
		return;
	put(speller, speller->text.count > start ? "::" : "");
	put_name(speller, dwarf_diename(&declaration) ?: stand_in_name(&declaration));
}

static const char *sign_of(int tag)
{
	for (size_t i = 0; i < COUNT_OF(derived_types); i++)
		if (derived_types[i].tag == tag)
			return derived_types[i].sign;
	return nullptr;
}

static bool is_qualifier(int tag)
{
	return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type;
}

/* The type of a parameter, or the one that a type is made from, less typedefs and, if `bare`, its own qualifiers.
 * A typedef stays if it gives the only name. False for void. */
static bool type_of(struct speller *speller, Dwarf_Die *owner, bool bare, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;
	Dwarf_Die next;

	for (*type = *owner; ++speller->steps < MOST_STEPS; *type = next) {
		if (!dwarf_formref_die(dwarf_attr_integrate(type, DW_AT_type, &attribute), &next))
			return false;

		int tag = dwarf_tag(&next);

		if (dwarf_tag(type) == DW_TAG_typedef && !sign_of(tag) && !dwarf_diename(&next))
			return true;
		if (tag != DW_TAG_typedef && tag != DW_TAG_restrict_type && !(bare && is_qualifier(tag))) {
			*type = next;
			return true;
		}
	}
	return false;
}

/* As in `int (*)(char)` and `int (&) [3]`. */
static bool needs_brackets(struct speller *speller, Dwarf_Die *type)
{
	int tag = dwarf_tag(type);
	Dwarf_Die inner;

	return *sign_of(tag) && !is_qualifier(tag) && type_of(speller, type, false, &inner) &&
	       (dwarf_tag(&inner) == DW_TAG_subroutine_type || dwarf_tag(&inner) == DW_TAG_array_type);
}

static bool is_named(Dwarf_Die *type)
{
	return !sign_of(dwarf_tag(type)) || dwarf_tag(type) == DW_TAG_typedef;
}

/* What stands left of a declared name. */
static void put_type_start(struct speller *speller, Dwarf_Die *owner, bool bare)
{
	Dwarf_Die type, class;

	if (!type_of(speller, owner, bare, &type)) {
		put(speller, "void");
		return;
	}
	if (is_named(&type)) {
		put_qualified(speller, &type);
		return;
	}

	bool of_member = dwarf_tag(&type) == DW_TAG_ptr_to_member_type && follow(&type, DW_AT_containing_type, &class);

	put_type_start(speller, &type, false);
	put(speller, needs_brackets(speller, &type) ? " (" : of_member ? " " : "");
	if (of_member)
		put_qualified(speller, &class);
	put(speller, sign_of(dwarf_tag(&type)));
}

static void put_bounds(struct speller *speller, Dwarf_Die *array)
{
	Dwarf_Attribute attribute;
	Dwarf_Word last;
	Dwarf_Die range;

	put(speller, " ");
	each_child(&range, array) {
		char bound[sizeof("[18446744073709551615]")] = "[]";

		if (dwarf_formudata(dwarf_attr(&range, DW_AT_upper_bound, &attribute), &last) == 0)
			snprintf(bound, sizeof(bound), "[%" PRIu64 "]", last + 1);
		put(speller, bound);
	}
}

static void put_parameters(struct speller *speller, Dwarf_Die *function);

/* What stands right of it. */
static void put_type_end(struct speller *speller, Dwarf_Die *owner, bool bare)
{
	Dwarf_Die type;

	if (!type_of(speller, owner, bare, &type) || is_named(&type))
		return;
	if (needs_brackets(speller, &type))
		put(speller, ")");
	else if (dwarf_tag(&type) == DW_TAG_subroutine_type)
		put_parameters(speller, &type);
	else if (dwarf_tag(&type) == DW_TAG_array_type)
		put_bounds(speller, &type);
	put_type_end(speller, &type, false);
}

/* A method's qualifiers are those of what `this` points to. */
static void put_qualifiers_of(struct speller *speller, Dwarf_Die *owner)
{
	Dwarf_Die type;

	if (!type_of(speller, owner, false, &type) || !is_qualifier(dwarf_tag(&type)))
		return;
	put_qualifiers_of(speller, &type);
	put(speller, sign_of(dwarf_tag(&type)));
}

/* A parameter's own const is no part of the signature. */
static void put_parameter_list(struct speller *speller, Dwarf_Die *parent, size_t start)
{
	Dwarf_Die child;

	each_child(&child, parent) {
		int tag = dwarf_tag(&child);
		bool is_given = tag == DW_TAG_formal_parameter && !dwarf_hasattr(&child, DW_AT_artificial);

		if (tag == DW_TAG_GNU_formal_parameter_pack && ++speller->steps < MOST_STEPS)
			put_parameter_list(speller, &child, start);
		if (!is_given && tag != DW_TAG_unspecified_parameters)
			continue;
		put(speller, speller->text.count > start ? ", " : "");
		if (is_given) {
			put_type_start(speller, &child, true);
			put_type_end(speller, &child, true);
		} else {
			put(speller, "...");
		}
	}
}

static void put_parameters(struct speller *speller, Dwarf_Die *function)
{
	Dwarf_Die self, pointer;

	put(speller, "(");
	put_parameter_list(speller, function, speller->text.count);
	put(speller, ")");
	if (follow(function, DW_AT_object_pointer, &self) && type_of(speller, &self, true, &pointer))
		put_qualifiers_of(speller, &pointer);
	put(speller, dwarf_hasattr(function, DW_AT_reference)	       ? " &"
		     : dwarf_hasattr(function, DW_AT_rvalue_reference) ? " &&"
								       : "");
}

// NOLINTEND(misc-no-recursion)

/* gcc gives the functions that run and destroy a coroutine its name, and one parameter: its frame. */
static bool is_coroutine_part(struct speller *speller, Dwarf_Die *function)
{
	Dwarf_Die parameter, pointer, frame;

	return dwarf_hasattr(function, DW_AT_artificial) && dwarf_child(function, &parameter) == 0 &&
	       type_of(speller, &parameter, true, &pointer) && type_of(speller, &pointer, true, &frame) &&
	       pattern_matches("*.Frame", dwarf_diename(&frame) ?: "");
}

char *spell_function(struct scopes *scopes, Dwarf_Die *function)
{
	struct speller speller = { .scopes = scopes };
	Dwarf_Die declaration = die_declaration(function);

	put_qualified(&speller, &declaration);
	put_parameters(&speller, &declaration);
	if (is_coroutine_part(&speller, &declaration))
		put(&speller, COROUTINE_MARK);
	vec_push(&speller.text, '\0');
	return speller.text.items;
}
