/* Names for data: variables, and the classes that vtables belong to. */
#include "symbols/binary.h"

#include "base/pattern.h"
#include "symbols/demangle.h"

#include <ctype.h>
#include <string.h>

#define VTABLE_PREFIX "_ZTV"
#define TYPEINFO_PREFIX "_ZTI"
#define ABI_NAMESPACE "N10__cxxabiv1"

enum { WORD = sizeof(uint64_t) };

static const char *symbol_at(struct binary *binary, enum symbol_space space, uint64_t address)
{
	const char *symbol = symbol_table_find(binary_symbols(binary), space, address).name;

	return symbol ? symbolizer_format(binary->symbolizer, "%.*s", (int)name_stem_length(symbol), symbol) : nullptr;
}

/* A typeinfo's second word leads to its mangled type. gcc puts a star before that of a type private to its file. */
static const char *typeinfo_name(struct binary *binary, uint64_t typeinfo)
{
	uint64_t address = typeinfo ? slots_read(&binary->slots, typeinfo + WORD).address : 0;
	size_t available;
	const char *name = address ? (const char *)elf_file_bytes_at(&binary->file, address, &available) : nullptr;

	if (!name || !memchr(name, '\0', available))
		return nullptr;
	return name + (*name == '*');
}

/* A typeinfo is itself an object, of a class in __cxxabiv1, which the binary imports, copies or contains. */
static bool is_typeinfo(struct binary *binary, uint64_t address)
{
	struct slot vtable = slots_read(&binary->slots, address);

	if (vtable.symbol || !vtable.address)
		return after_prefix(vtable.symbol, VTABLE_PREFIX ABI_NAMESPACE);
	return after_prefix(typeinfo_name(binary, slots_read(&binary->slots, vtable.address - WORD).address),
			    ABI_NAMESPACE) ||
	       after_prefix(symbol_at(binary, SYMBOL_DATA, vtable.address), VTABLE_PREFIX ABI_NAMESPACE);
}

/* Two words stand before the one that a vtable pointer points to: the distance to the object's start, which is 0 for
 * the pointer at that start; and the typeinfo, which is null with -fno-rtti. */
static const char *mangled_class(struct binary *binary, uint64_t vtable_pointer)
{
	struct slot distance = slots_read(&binary->slots, vtable_pointer - WORD - WORD);
	struct slot typeinfo = slots_read(&binary->slots, vtable_pointer - WORD);

	if (distance.address || distance.symbol)
		return nullptr;
	if (typeinfo.symbol)
		return after_prefix(typeinfo.symbol, TYPEINFO_PREFIX);
	if (typeinfo.address && is_typeinfo(binary, typeinfo.address))
		return typeinfo_name(binary, typeinfo.address);

	const char *vtable = symbol_at(binary, SYMBOL_DATA, vtable_pointer - WORD);

	if (vtable != symbol_at(binary, SYMBOL_DATA, vtable_pointer - WORD - WORD))
		return nullptr;
	return after_prefix(vtable, VTABLE_PREFIX);
}

const char *binary_class_name(struct binary *binary, uint64_t vtable_pointer)
{
	binary_file(binary);

	const char *mangled = vtable_pointer % WORD ? nullptr : mangled_class(binary, vtable_pointer);
	char *type = mangled ? demangle_type(mangled) : nullptr;
	const char *name = type ? type_for_people(binary->symbolizer, type, strlen(type)) : nullptr;

	free(type);
	return name;
}

static const char *variable_name(struct binary *binary, enum symbol_space space, uint64_t address)
{
	struct symbolizer *symbolizer = binary->symbolizer;
	const char *symbol = symbol_at(binary, space, address);
	bool is_rust;

	if (!symbol)
		return nullptr;

	char *full = demangle_symbol(symbol, &is_rust);
	const char *dot = strrchr(symbol, '.'), *name = symbol;

	if (full && symbolizer->options.full_names)
		name = intern_text(&symbolizer->texts, full);
	else if (full)
		name = symbolizer_shorten(symbolizer, full, strlen(full), (struct name_detail){ .depth = 1 });
	else if (dot && dot > symbol && isdigit((unsigned char)dot[1])) /* gcc numbers a function's static variables */
		name = symbolizer_format(symbolizer, "%.*s", (int)(dot - symbol), symbol);
	free(full);
	return name;
}

const char *binary_variable_name(struct binary *binary, uint64_t address)
{
	return variable_name(binary, SYMBOL_DATA, address);
}

const char *binary_tls_name(struct binary *binary, uint64_t offset)
{
	return variable_name(binary, SYMBOL_TLS, offset);
}
