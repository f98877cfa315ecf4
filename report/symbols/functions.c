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

struct names {
	const char *symbol, *full, *detailed;
	bool has_placeholders;
};

/* Rust's older mangling says `Vec<T,A>::push` for every instance, and has only a hash to tell them apart. */
static void add_rust_arguments(struct symbolizer *symbolizer, struct names *names, const char *generics)
{
	const char *bare = symbolizer_shorten(symbolizer, names->full, strlen(names->full),
					      (struct name_detail){ .signature = true });

	names->detailed = symbolizer_format(symbolizer, "%s%s", bare, generics);
	names->full = symbolizer_format(symbolizer, "%s::%s", names->full, generics);
}

static struct names names_of(struct symbolizer *symbolizer, const struct function_description *description)
{
	struct interner *texts = &symbolizer->texts;
	const char *given = description->symbol;
	size_t length = description->form == NAME_SYMBOL ? name_stem_length(given) : strlen(given);
	struct names names = { .symbol = interned_text(texts, intern_bytes(texts, given, length)) };
	bool is_rust = false;
	char *demangled = description->form == NAME_SYMBOL ? demangle_symbol(names.symbol, &is_rust) : nullptr;

	names.full = demangled ? keep(symbolizer, demangled) : names.symbol;
	if (description->suffix) {
		names.symbol = symbolizer_format(symbolizer, "%s%s", names.symbol, description->suffix);
		names.full = symbolizer_format(symbolizer, "%s%s", names.full, description->suffix);
	}
	names.detailed = names.full != names.symbol || description->form == NAME_SPELLED ? names.full : nullptr;
	if (is_rust && given[1] == 'Z' && description->generics)
		add_rust_arguments(symbolizer, &names, description->generics);
	else
		names.has_placeholders = is_rust && given[1] == 'Z';
	return names;
}

static struct function_record *add_function(struct binary *binary, const struct names *names)
{
	struct symbolizer *symbolizer = binary->symbolizer;
	struct function_record *record = arena_alloc(&symbolizer->arena, sizeof(*record));
	const char *base = names->full;

	if (names->detailed)
		base = symbolizer_shorten(symbolizer, names->detailed, strlen(names->detailed), (struct name_detail){});
	record->detailed = names->detailed;
	record->has_placeholders = names->has_placeholders;
	record->function = (struct function){ .id = (uint32_t)symbolizer->functions.count,
					      .binary = binary,
					      .name = symbolizer->options.full_names ? names->full : base,
					      .base_name = base,
					      .full_name = names->full,
					      .mangled = names->symbol };
	vec_push(&symbolizer->functions, record);
	return record;
}

/* The key has the demangled name, so that a class's several constructor symbols are one function. */
struct function_record *function_get(struct binary *binary, const struct function_description *description)
{
	struct symbolizer *symbolizer = binary->symbolizer;
	struct names names = names_of(symbolizer, description);
	bool only_hash_tells = names.has_placeholders && !description->own_file;
	const uint64_t key[] = { binary->id, (uintptr_t)(only_hash_tells ? names.symbol : names.full),
				 (uintptr_t)description->own_file, description->instance };
	uint32_t id = intern_bytes(&symbolizer->function_keys, key, sizeof(key));

	return id < symbolizer->functions.count ? symbolizer->functions.items[id] : add_function(binary, &names);
}
