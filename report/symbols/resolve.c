/* Names an address from the best source that covers it: DWARF, a symbol, a PLT stub, or else .eh_frame. */
#include "symbols/binary.h"

#include <inttypes.h>
#include <string.h>

#define LTO_PRIVATE ".lto_priv."

static struct function *text_function(struct binary *binary, const char *name, uint64_t start)
{
	struct function *function =
		&function_get(binary, &(struct function_description){ .form = NAME_TEXT, .symbol = name })->function;

	function->start = start;
	return function;
}

static struct function *unnamed_function(struct binary *binary, const char *name, uint64_t start)
{
	struct function *function = text_function(binary, name, start);

	function->unnamed = true;
	return function;
}

/* Link-time optimisation numbers the static functions that share a name. */
static uint64_t symbol_instance(const struct symbol *symbol)
{
	const char *numbered = strstr(symbol->name, LTO_PRIVATE);

	return numbered ? map_pair(1, (uint32_t)strtoul(numbered + strlen(LTO_PRIVATE), nullptr, 10)) : symbol->unit;
}

static struct function_record *named_function(struct binary *binary, const struct symbol *symbol)
{
	uint32_t id = map_get(&binary->function_of_symbol, (uintptr_t)symbol->entry);

	if (id != NONE)
		return binary->symbolizer->functions.items[id];

	struct function_record *record = function_get(
		binary, &(struct function_description){ .symbol = symbol->name, .instance = symbol_instance(symbol) });

	map_set(&binary->function_of_symbol, (uintptr_t)symbol->entry, record->function.id);
	return record;
}

static struct function *symbol_function(struct binary *binary, struct symbol part)
{
	struct symbol symbol = symbol_table_whole(binary_symbols(binary), part);
	struct function_record *record = named_function(binary, &symbol);

	record->source = symbol.source;
	if (!record->function.start)
		record->function.start = symbol.address;
	return &record->function;
}

/* The stub of a function that the library chooses at load time has no symbol, only the address of the chooser. */
static struct function *stub_function(struct binary *binary, uint64_t address)
{
	uint64_t start, slot_address;

	if (!slots_stub_at(&binary->slots, address, &start, &slot_address))
		return nullptr;

	struct slot slot = slots_read(&binary->slots, slot_address);
	struct symbol chooser = symbol_table_find(binary_symbols(binary), SYMBOL_CODE, slot.address);
	const char *target = slot.symbol ?: chooser.address == slot.address ? chooser.name : nullptr;

	if (!target)
		return nullptr;

	struct function *function =
		&function_get(binary, &(struct function_description){ .symbol = target, .suffix = "@plt" })->function;

	function->start = start;
	return function;
}

/* The nearest earlier symbol is never borrowed: in stripped code it is most often another function's. */
static struct function *function_without_dwarf(struct binary *binary, uint64_t address)
{
	struct symbol symbol = symbol_table_find(binary_symbols(binary), SYMBOL_CODE, address);
	struct function *stub = symbol.name ? nullptr : stub_function(binary, address);

	if (symbol.name || stub)
		return stub ?: symbol_function(binary, symbol);

	uint64_t start = bounds_start(binary_bounds(binary), address);

	symbol = symbol_table_find(binary_symbols(binary), SYMBOL_CODE, start);
	if (symbol.sizeless)
		return symbol_function(binary, symbol);
	return unnamed_function(binary, symbolizer_format(binary->symbolizer, "%s+0x%" PRIx64, binary->name, start),
				start);
}

/* Without a map nothing bounds generated functions, and their addresses mean nothing after the run. */
static struct function *generated_function(struct binary *binary, uint64_t address)
{
	const char *name = jit_name_at(binary, address);

	return name ? text_function(binary, name, 0) : unnamed_function(binary, binary->name, 0);
}

static struct source_chain find_chain(struct binary *binary, uint64_t address)
{
	struct frames frames = {};
	uint64_t start, slot_address;

	/* No unit has a stub, and learning that from DWARF would mean reading all of it. */
	binary_file(binary);
	if (!slots_stub_at(&binary->slots, address, &start, &slot_address))
		sources_find(binary, address, &frames);
	if (!frames.count)
		vec_push(&frames, (struct source_frame){});
	if (!frames.items[0].function)
		frames.items[0].function =
			binary->jit.pid ? generated_function(binary, address) : function_without_dwarf(binary, address);

	struct source_chain chain = {
		arena_copy(&binary->symbolizer->arena, frames.items, frames.count * sizeof(*frames.items)), frames.count
	};

	vec_free(&frames);
	return chain;
}

struct source_chain binary_resolve(struct binary *binary, uint64_t address)
{
	uint32_t index = map_intern(&binary->chain_of, address, (uint32_t)binary->chains.count);

	if (index == binary->chains.count) {
		struct source_chain chain = find_chain(binary, address);

		vec_push(&binary->chains, chain);
	}
	return binary->chains.items[index];
}
