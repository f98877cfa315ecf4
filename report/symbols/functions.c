/* The table of functions: which descriptions are of the same one, and what it is called. */
#include "symbols/binary.h"

#include "base/alloc.h"
#include "symbols/demangle.h"

#include <string.h>

static const char *keep(struct symbolizer *symbolizer, char *text)
{
	const char *kept = intern_text(&symbolizer->texts, text);

	free(text);
	return kept;
}

const char *symbolizer_format(struct symbolizer *symbolizer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);

	va_end(arguments);
	return keep(symbolizer, text);
}

const char *symbolizer_shorten(struct symbolizer *symbolizer, const char *full, size_t length,
			       struct name_detail detail)
{
	char *name = xmalloc(length + 1);

	name_shorten(full, length, detail, name);
	return keep(symbolizer, name);
}

/* Rust's older mangling leaves the type arguments out, and has only a hash to tell instances apart. */
static const char *full_name_of(struct symbolizer *symbolizer, const char *symbol, const char *generics, bool *is_rust)
{
	char *demangled = demangle_symbol(symbol, is_rust);
	const char *name = demangled ? keep(symbolizer, demangled) : symbol;

	if (*is_rust && generics && symbol[1] == 'Z')
		return symbolizer_format(symbolizer, "%s::%s", name, generics);
	return name;
}

static struct function_record *add_function(struct binary *binary, const char *symbol, const char *full, bool verbatim)
{
	struct symbolizer *symbolizer = binary->symbolizer;
	struct function_record *record = arena_alloc(&symbolizer->arena, sizeof(*record));
	const char *base =
		verbatim ? full : symbolizer_shorten(symbolizer, full, strlen(full), (struct name_detail){ 0 });

	record->is_mangled = !verbatim;
	record->function = (struct function){ .id = (uint32_t)symbolizer->functions.count,
					      .binary = binary,
					      .name = symbolizer->options.full_names ? full : base,
					      .base_name = base,
					      .full_name = full,
					      .mangled = symbol };
	vec_push(&symbolizer->functions, record);
	return record;
}

/* The key has the demangled name, so that a class's several constructor symbols are one function. */
struct function_record *function_get(struct binary *binary, const struct function_description *description)
{
	struct symbolizer *symbolizer = binary->symbolizer;
	struct interner *texts = &symbolizer->texts;
	const char *given = description->symbol;
	const char *symbol = interned_text(
		texts, intern_bytes(texts, given, description->verbatim ? strlen(given) : name_stem_length(given)));
	const char *full = description->spelled ? intern_text(texts, description->spelled) : symbol;
	bool is_rust = false;

	if (!description->spelled && !description->verbatim)
		full = full_name_of(symbolizer, symbol, description->generics, &is_rust);
	if (description->suffix) {
		full = symbolizer_format(symbolizer, "%s%s", full, description->suffix);
		symbol = symbolizer_format(symbolizer, "%s%s", symbol, description->suffix);
	}

	const uint64_t key[] = { binary->id, (uintptr_t)(is_rust && !description->generics ? symbol : full),
				 (uintptr_t)description->own_file, description->instance };
	uint32_t id = intern_bytes(&symbolizer->function_keys, key, sizeof(key));

	if (id < symbolizer->functions.count)
		return symbolizer->functions.items[id];
	return add_function(binary, symbol, full, full == symbol && !description->spelled);
}
