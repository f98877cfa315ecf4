/* Loads the parts of a binary as they are needed, and says what is wrong with them. */
#include "symbols/binary.h"

#include "base/alloc.h"
#include "symbols/debuginfod.h"
#include "symbols/locate.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <string.h>

enum { USUAL_COMPRESSION = 4 };

void binary_warn(struct binary *binary, const char *format, ...)
{
	va_list arguments;

	if (binary->warning)
		return;
	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);

	va_end(arguments);
	binary->warning = intern_text(&binary->symbolizer->texts, text);
	free(text);
}

static void warn_of_absence(struct binary *binary, int cause)
{
	const char *fault = cause == ESTALE ? "has been rebuilt or replaced since the run"
			    : cause == ENOENT
				    ? "has been deleted since the run, or is on another machine"
				    : symbolizer_format(binary->symbolizer, "cannot be read (%s)", strerror(cause));

	binary_warn(binary,
		    "%s %s, so its code is shown as %s+offset; --debug-dir or --sysroot can lead to a copy of the "
		    "original%s",
		    binary->identity.path, fault, binary->name,
		    binary->identity.build_id_size ? "" : ", which has no build id and so must keep its time (cp -p)");
}

static bool has_dwarf(const struct elf_file *file)
{
	GElf_Shdr header;

	return elf_file_section(file, ".debug_info", &header) || elf_file_section(file, ".zdebug_info", &header);
}

const struct elf_file *binary_file(struct binary *binary)
{
	const struct symbol_options *options = &binary->symbolizer->options;
	const struct binary_identity *identity = &binary->identity;

	if (binary->has_files || binary->jit.pid)
		return &binary->file;
	binary->has_files = true;

	bool found = identity->image ? elf_file_open_image(&binary->file, (void *)identity->image, identity->image_size)
				     : locate_binary(&binary->file, options, identity);
	int cause = identity->image ? ENOEXEC : errno;

	if (has_dwarf(&binary->file) || locate_debug_file(&binary->separate, options, identity, &binary->file))
		return &binary->file;
	if (!found)
		warn_of_absence(binary, cause);
	else if (options->debuginfod && !identity->image && debuginfod_obstacle())
		binary_warn(binary, "debuginfod was not asked about %s: %s", binary->name, debuginfod_obstacle());
	return &binary->file;
}

struct symbol_table *binary_symbols(struct binary *binary)
{
	struct symbol_table *table = &binary->symbols;

	if (binary->has_symbols)
		return table;
	binary->has_symbols = true;
	binary_file(binary);
	symbol_table_add(table, &binary->separate);
	if (!table->complete)
		symbol_table_add(table, &binary->file);
	if (!table->complete && elf_file_open_minidebuginfo(&binary->mini, &binary->file))
		symbol_table_add(table, &binary->mini);
	return table;
}

const struct bounds *binary_bounds(struct binary *binary)
{
	if (!binary->has_bounds)
		bounds_open(&binary->bounds, binary_file(binary));
	binary->has_bounds = true;
	return &binary->bounds;
}

static bool open_shared_part(struct binary *binary, const struct elf_file *file)
{
	struct debug_info *debug = &binary->debug;
	const char *name;
	const void *id;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(debug->own.dwarf, &name, &id);

	if (id_size <= 0)
		return true;
	if (!locate_shared_debug_file(&debug->shared_file, &binary->symbolizer->options, file, name,
				      (struct build_id){ id, (size_t)id_size }) ||
	    !debug_file_open(&debug->shared, &debug->shared_file, &(struct elf_file){})) {
		binary_warn(binary, "%s has no lines or inlined functions: its debug information needs %s",
			    binary->name, name);
		return false;
	}
	dwarf_setalt(debug->own.dwarf, debug->shared.dwarf);
	return true;
}

static const struct elf_file *dwarf_file(struct binary *binary)
{
	return has_dwarf(binary_file(binary)) ? &binary->file : &binary->separate;
}

static void warn_of_damage(struct binary *binary)
{
	binary_warn(binary, "%s lacks lines and inlined functions: the debug information in %s is damaged",
		    binary->name, dwarf_file(binary)->path ?: binary->name);
}

static void open_debug_info(struct binary *binary)
{
	const struct elf_file *file = dwarf_file(binary);
	struct debug_info *debug = &binary->debug;

	if (!has_dwarf(file))
		return;
	if (!debug_file_open(&debug->own, file, &binary->file))
		warn_of_damage(binary);
	else if (open_shared_part(binary, file))
		debug->units.file = &debug->own;
}

static bool is_dwarf_wanted(struct binary *binary)
{
	uint64_t limit = binary->symbolizer->options.dwarf_limit;
	GElf_Shdr header;

	return !limit || (elf_file_section(binary_file(binary), ".debug_info", &header) &&
			  header.sh_size <= (header.sh_flags & SHF_COMPRESSED ? limit / USUAL_COMPRESSION : limit));
}

bool binary_unit_at(struct binary *binary, uint64_t address, Dwarf_Die *unit)
{
	if (!binary->has_debug_info && is_dwarf_wanted(binary))
		open_debug_info(binary);
	binary->has_debug_info = true;

	bool found = binary->debug.units.file && code_units_find(&binary->debug.units, address, unit);

	if (debug_file_is_damaged(&binary->debug.own))
		warn_of_damage(binary);
	return found;
}

void binary_close(struct binary *binary)
{
	code_units_free(&binary->debug.units);
	scopes_free(&binary->debug.scopes);
	map_free(&binary->debug.function_of);
	map_free(&binary->debug.path_of);
	debug_file_close(&binary->debug.own);
	debug_file_close(&binary->debug.shared);
	elf_file_close(&binary->debug.shared_file);
	symbol_table_free(&binary->symbols);
	slots_free(&binary->slots);
	bounds_free(&binary->bounds);
	vec_free(&binary->jit.code);
	vec_free(&binary->chains);
	map_free(&binary->function_of_symbol);
	map_free(&binary->chain_of);
	elf_file_close(&binary->mini);
	elf_file_close(&binary->separate);
	elf_file_close(&binary->file);
}

bool binary_is_missing(const struct binary *binary)
{
	return binary->has_files && !binary->file.elf && !binary->separate.elf;
}

const char *binary_warning(const struct binary *binary)
{
	return binary->warning;
}
