/* The type that an allocating function names. Only what must be so is said: see function_allocated_type(). */
#include "symbols/binary.h"

#include "base/alloc.h"
#include "base/pattern.h"
#include "symbols/name_text.h"

#include <string.h>

enum certainty {
	ALWAYS,
	/* It also runs constructors or closures, whose own allocations show as such only if we see what was inlined. */
	IF_INLINES_ARE_SEEN,
	IF_SCALAR, /* the same, but a number or a pointer has no constructor */
};

/* The type is the first template argument. Patterns are for base names. */
static const struct {
	const char *pattern;
	enum certainty certainty;
} naming_functions[] = {
	{ "std::allocator::allocate*", ALWAYS },
	{ "std::__new_allocator::allocate", ALWAYS },
	{ "__gnu_cxx::new_allocator::allocate", ALWAYS },
	{ "std::__detail::__get_temporary_buffer", ALWAYS },
	{ "std::make_unique", IF_INLINES_ARE_SEEN },
	{ "std::make_unique_for_overwrite", IF_INLINES_ARE_SEEN },
	{ "std::vector::_M_realloc_*", IF_SCALAR },
	{ "std::vector::_M_default_append", IF_SCALAR },
	{ "std::vector::_M_fill_*", IF_SCALAR },
	{ "std::vector::reserve", IF_SCALAR },
	{ "std::vector::resize", IF_SCALAR },
	{ "std::vector::push_back", IF_SCALAR },
	{ "std::vector::emplace_back", IF_SCALAR },
	{ "std::basic_string::_M_*", IF_SCALAR },
	{ "alloc::boxed::Box::new*", ALWAYS },
	{ "alloc::boxed::Box::try_new*", ALWAYS },
	{ "alloc::sync::Arc::new", ALWAYS },
	{ "alloc::rc::Rc::new", ALWAYS },
	{ "alloc::raw_vec::RawVec::with_capacity*", ALWAYS },
	{ "alloc::vec::Vec::*", IF_INLINES_ARE_SEEN },
};

/* RawVec<T>::grow_one is here because LLVM merges its instances for all types of one size, under any one name. */
static const char *const plumbing[] = {
	"operator new",
	"operator new\\[]",
	"std::__libcpp_allocate",
	"std::__libcpp_operator_new",
	"alloc::alloc::*",
	"alloc::raw_vec::*",
	"alloc::boxed::box_new*",
	"core::alloc::*",
	"std::alloc::*",
	"std::sys::*alloc::*",
	"__rustc::*",
	"__rust_*alloc*",
	"__rdl_*",
};

static const char *const scalars[] = {
	"char",		 "signed char", "unsigned char",      "wchar_t", "char8_t",	 "char16_t",
	"char32_t",	 "short",	"unsigned short",     "int",	 "unsigned int", "long",
	"unsigned long", "long long",	"unsigned long long", "float",	 "double",	 "long double",
};

/* The blocks of make_shared, in libstdc++ and in libc++. */
static const char *const shared_blocks[] = { "std::_Sp_counted_ptr_inplace<", "std::__1::__shared_ptr_emplace<" };

static const char *spell_type(struct symbolizer *symbolizer, const char *type, size_t length)
{
	if (symbolizer->options.full_names)
		return symbolizer_format(symbolizer, "%.*s", (int)length, type);
	return symbolizer_shorten(symbolizer, type, length, (struct name_detail){ DEPTH_ALL, true });
}

const char *type_for_people(struct symbolizer *symbolizer, const char *type, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(shared_blocks); i++) {
		const char *held = after_prefix(type, shared_blocks[i]);

		if (held)
			return symbolizer_format(symbolizer, "shared %s",
						 spell_type(symbolizer, held, name_argument_length(held)));
	}
	return spell_type(symbolizer, type, length);
}

/* Where a Rust symbol has placeholders the arguments are the impl's, and only Vec's own is sure to start with T. */
static const char *first_argument(const struct function_record *record)
{
	const char *open = strchr(record->detailed + 1, '<');
	bool of_trait = *record->detailed == '<' && record->detailed != record->function.full_name;

	return open && !of_trait && !record->has_placeholders ? open + 1 : nullptr;
}

static bool is_scalar(const char *type, size_t length)
{
	for (size_t i = 0; i < COUNT_OF(scalars); i++)
		if (strlen(scalars[i]) == length && memcmp(scalars[i], type, length) == 0)
			return true;
	return type[length - 1] == '*';
}

static bool uses_standard_allocator(const char *argument)
{
	return strstr(argument, ", std::allocator<") || strstr(argument, ", std::__1::allocator<");
}

static const char *named_type(const struct function_record *record, enum certainty certainty)
{
	const char *type = first_argument(record);
	size_t length = type ? name_argument_length(type) : 0;

	if (!length || (certainty == IF_INLINES_ARE_SEEN && !record->has_inlines) ||
	    (certainty == IF_SCALAR && !(is_scalar(type, length) && uses_standard_allocator(type))))
		return nullptr;
	if (length > 2 && memcmp(type + length - 2, "[]", 2) == 0)
		length -= type[length - 3] == ' ' ? 3 : 2;
	return type_for_people(record->function.binary->symbolizer, type, length);
}

static const char *find_type(const struct function_record *record)
{
	const char *name = record->function.base_name;

	/* Shortening has already taken this one's argument. */
	if (after_prefix(name, "std::string::"))
		return "char";
	for (size_t i = 0; record->detailed && i < COUNT_OF(naming_functions); i++)
		if (pattern_matches(naming_functions[i].pattern, name))
			return named_type(record, naming_functions[i].certainty);
	return nullptr;
}

const char *function_allocated_type(const struct function *function)
{
	struct function_record *record = function->binary->symbolizer->functions.items[function->id];

	if (!record->type_sought)
		record->allocated_type = find_type(record);
	record->type_sought = true;
	return record->allocated_type;
}

bool function_only_allocates(const struct function *function)
{
	return patterns_match(plumbing, COUNT_OF(plumbing), function->base_name) || function_allocated_type(function);
}
