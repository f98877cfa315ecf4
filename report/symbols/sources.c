/* Functions, inlined calls and source lines, from DWARF. */
#include "symbols/binary.h"

#include "base/alloc.h"
#include "symbols/demangle.h"
#include "symbols/lines.h"
#include "symbols/spelling.h"

#include <dwarf.h>
#include <string.h>

/* Drops `./` and `x/../` in place, so that a header has one name whichever way it was included. */
static void normalise(char *path)
{
	char *root = path + (*path == '/'), *out = root, *floor = root;

	for (const char *in = root; *in; in += strspn(in, "/")) {
		size_t length = strcspn(in, "/");
		bool up = length == 2 && in[0] == '.' && in[1] == '.';

		if (up && out > floor) {
			while (out > floor && *--out != '/')
				;
		} else if (length > 1 || (length && *in != '.')) {
			if (out > root)
				*out++ = '/';
			out = (char *)memmove(out, in, length) + length;
			floor = up ? out : floor;
		}
		in += length;
	}
	*out = '\0';
}

static const char *source_path(struct binary *binary, Dwarf_Die *unit, const char *name)
{
	struct interner *texts = &binary->symbolizer->texts;
	Dwarf_Attribute attribute;

	if (!name || strcmp(name, "???") == 0)
		return nullptr;
	uint32_t id = map_get(&binary->debug.path_of, (uintptr_t)name);

	if (id != NONE)
		return interned_text(texts, id);

	const char *folder = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
	bool whole =
		*name == '/' || !folder || (strncmp(name, folder, strlen(folder)) == 0 && name[strlen(folder)] == '/');
	char *path = whole ? xstrdup(name) : xasprintf("%s/%s", folder, name);

	normalise(path);
	id = intern_id(texts, path);
	map_set(&binary->debug.path_of, (uintptr_t)name, id);
	free(path);
	return interned_text(texts, id);
}

/* The number is an index into the files of the unit that has the attribute, which may not be the entry's own. */
static const char *file_attribute(struct binary *binary, Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Die unit;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ||
	    dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
		return nullptr;
	return source_path(binary, &unit, dwarf_filesrc(files, index, nullptr, nullptr));
}

static uint32_t number_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? (uint32_t)number : 0;
}

static const char *linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)
					?: dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
}

/* As with -gline-tables-only, and in assembly. */
static bool is_only_a_name(Dwarf_Die *die)
{
	return !dwarf_hasattr_integrate(die, DW_AT_decl_file) && !dwarf_hasattr_integrate(die, DW_AT_artificial) &&
	       !linkage_name(die);
}

/* The units that dwz makes state no language. */
static int language_of(Dwarf_Die *declaration, Dwarf_Die *instance)
{
	Dwarf_Die unit;
	int language = dwarf_srclang(dwarf_diecu(declaration, &unit, nullptr, nullptr));

	return language >= 0 ? language : dwarf_srclang(dwarf_diecu(instance, &unit, nullptr, nullptr));
}

static bool is_cplusplus(int language)
{
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* What is external in C++ and has no linkage name is extern "C", unless it is a template or a member. */
static bool needs_spelling(struct binary *binary, Dwarf_Die *declaration, const char *name)
{
	Dwarf_Die parent;

	if (!dwarf_hasattr(declaration, DW_AT_external) || strchr(name, '<'))
		return true;
	return scopes_find_parent(&binary->debug.scopes, declaration, &parent) &&
	       (dwarf_tag(&parent) != DW_TAG_namespace || !dwarf_diename(&parent));
}

static void describe_c_function(struct binary *binary, struct function_description *description)
{
	const char *name = description->symbol;
	const char *alias = *name == '_' ? symbol_table_public_alias(binary_symbols(binary), name) : nullptr;

	if (alias)
		*description = (struct function_description){ .symbol = alias };
}

/* gcc spells all lambdas of one function alike, also as template arguments, so only their entries tell them apart. */
static struct function_record *spelled_function(struct binary *binary, Dwarf_Die *declaration,
						struct function_description description)
{
	char *spelled = spell_function(&binary->debug.scopes, declaration);

	description.form = NAME_SPELLED;
	description.symbol = spelled;
	if (strstr(spelled, "{lambda") || strstr(spelled, "{unnamed type}"))
		description.instance = (uintptr_t)declaration->addr;

	struct function_record *record = function_get(binary, &description);

	free(spelled);
	return record;
}

static struct function_record *identify(struct binary *binary, Dwarf_Die *die, const char *name, const char *file)
{
	Dwarf_Die declaration = die_declaration(die);
	const char *linkage = linkage_name(die);
	int language = language_of(&declaration, die);
	struct function_description description = { .symbol = name };

	if (language == DW_LANG_Rust || !dwarf_hasattr_integrate(die, DW_AT_external)) {
		description.own_file = file;
		description.instance =
			map_pair(number_attribute(die, DW_AT_decl_line), number_attribute(die, DW_AT_decl_column));
	}
	if (language == DW_LANG_Rust && linkage) {
		description.symbol = linkage;
		description.generics = strchr(name, '<');
	} else if (is_mangled_symbol(linkage)) {
		description.symbol = linkage;
	} else if (is_cplusplus(language) && !is_only_a_name(die) && needs_spelling(binary, &declaration, name)) {
		return spelled_function(binary, &declaration, description);
	} else {
		describe_c_function(binary, &description);
	}
	return function_get(binary, &description);
}

/* Null where the symbol table knows better. */
static struct function_record *function_of(struct binary *binary, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin = *die;
	bool inlined = dwarf_tag(die) == DW_TAG_inlined_subroutine;

	if (inlined)
		dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin);

	uint32_t id = map_get(&binary->debug.function_of, (uintptr_t)origin.addr);

	if (id != NONE)
		return binary->symbolizer->functions.items[id];

	const char *name = dwarf_diename(die) ?: linkage_name(die),
		   *file = file_attribute(binary, die, DW_AT_decl_file);

	if (!name || (!inlined && is_only_a_name(die)))
		return nullptr;

	struct function_record *record = identify(binary, die, name, file);

	record->has_inlines = true;
	if (file && !record->is_declared) {
		record->is_declared = true;
		record->function.file = file;
		record->function.line = number_attribute(die, DW_AT_decl_line);
	}
	map_set(&binary->debug.function_of, (uintptr_t)origin.addr, record->function.id);
	return record;
}

/* The first range of a function with a cold part is its hot one. */
static void note_address(struct binary *binary, struct function *function, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	if (dwarf_ranges(die, 0, &base, &start, &end) <= 0 || (function->start && function->start <= start))
		return;
	function->start = start;
	if (function->mangled != function->full_name || function->full_name == function->base_name)
		return;

	const char *symbol = symbol_table_find(binary_symbols(binary), SYMBOL_CODE, start).name;

	if (is_mangled_symbol(symbol))
		function->mangled =
			symbolizer_format(binary->symbolizer, "%.*s", (int)name_stem_length(symbol), symbol);
}

/* With split DWARF, the lines are the skeleton's and the functions are in a .dwo file. */
static bool find_outermost(struct binary *binary, Dwarf_Die *unit, uint64_t address, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Die split;
	uint8_t type;

	if (dwarf_cu_info(unit->cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr) != 0)
		return false;
	if (type == DW_UT_skeleton && split.addr)
		unit = &split;
	else if (type == DW_UT_skeleton)
		binary_warn(binary,
			    "inlined functions are missing from %s: cannot read %s "
			    "(elfutils reads zstd from 0.189, and a .dwp from 0.191)",
			    binary->name,
			    dwarf_formstring(dwarf_attr(unit, DW_AT_dwo_name, &attribute)
						     ?: dwarf_attr(unit, DW_AT_GNU_dwo_name, &attribute))
				    ?: "a .dwo file");
	return scopes_find_function(&binary->debug.scopes, unit, address, function);
}

/* gcc may split a function and inline the part back, as a call of itself from its own name. */
static bool is_called_from_declaration(Dwarf_Die *call)
{
	return number_attribute(call, DW_AT_call_line) == number_attribute(call, DW_AT_decl_line) &&
	       number_attribute(call, DW_AT_call_column) == number_attribute(call, DW_AT_decl_column);
}

static void add_inlined(struct binary *binary, Dwarf_Die scope, uint64_t address, struct frames *frames)
{
	for (Dwarf_Die call; scopes_find_inlined(&binary->debug.scopes, &scope, address, &call); scope = call) {
		struct function_record *callee = function_of(binary, &call);

		if (!callee || (&callee->function == vec_last(frames)->function && is_called_from_declaration(&call)))
			continue;
		vec_last(frames)->file = file_attribute(binary, &call, DW_AT_call_file);
		vec_last(frames)->line = number_attribute(&call, DW_AT_call_line);
		vec_push(frames, (struct source_frame){ .function = &callee->function });
	}
}

/* gcc does not say where a lambda is, so its first line that we meet stands in. */
static void place_undeclared(struct binary *binary, const struct frames *frames)
{
	vec_each(frame, frames) {
		struct function_record *record =
			frame->function ? binary->symbolizer->functions.items[frame->function->id] : nullptr;

		if (record && !record->is_declared && frame->line &&
		    (!record->function.line || frame->line < record->function.line)) {
			record->function.file = frame->file;
			record->function.line = frame->line;
		}
	}
}

void sources_find(struct binary *binary, uint64_t address, struct frames *frames)
{
	Dwarf_Die unit, die;
	int line_number;

	if (!binary_unit_at(binary, address, &unit))
		return;
	vec_push(frames, (struct source_frame){});
	if (find_outermost(binary, &unit, address, &die)) {
		struct function_record *record = function_of(binary, &die);

		if (record) {
			note_address(binary, &record->function, &die);
			vec_last(frames)->function = &record->function;
		}
		add_inlined(binary, die, address, frames);
	}
	Dwarf_Line *line = lines_find(&unit, address);

	if (line && dwarf_lineno(line, &line_number) == 0) {
		vec_last(frames)->file = source_path(binary, &unit, dwarf_linesrc(line, nullptr, nullptr));
		vec_last(frames)->line = (uint32_t)line_number;
	}
	place_undeclared(binary, frames);
}
