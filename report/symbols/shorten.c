#include "symbols/shorten.h"

#include "symbols/name_text.h"

#include <string.h>

#define STRING_ARGUMENTS(ns) "basic_string<char, " ns "char_traits<char>, " ns "allocator<char> >"

enum { MOST_SELF_TYPES = 8 }; /* one inside another */

struct scan {
	const char *start, *in, *end;
	char *out;
	struct name_detail detail;
	unsigned depth, self_types;
};

/* Each replacement is shorter than what it replaces. */
static const struct {
	const char *noise, *replacement;
} rewrites[] = {
	{ "(anonymous namespace)::", "" },
	{ "__cxx11::", "" },
	{ "__1::", "" },
	{ "[friend]", "" },
	{ STRING_ARGUMENTS("std::"), "string" },
	{ STRING_ARGUMENTS("std::__1::"), "string" },
	{ "{{closure}}", "{closure}" },
};

static const char *const default_arguments[] = {
	"allocator<", "char_traits<", "default_delete<", "less<", "hash<", "equal_to<", nullptr,
};

static const char *const qualifiers[] = { " const", " volatile", " &&", " &", nullptr };

static const char *const clone_suffixes[] = {
	".cold",       ".part.",   ".isra.",   ".constprop.",	".lto_priv.", ".llvm.",
	".localalias", ".__uniq.", ".__part.", ".specialized.", nullptr,
};

static bool take(struct scan *scan, const char *text)
{
	size_t length = name_match(scan->in, scan->end, text);

	scan->in += length;
	return length;
}

static bool rewrite_noise(struct scan *scan)
{
	for (size_t i = 0; i < sizeof(rewrites) / sizeof(*rewrites); i++) {
		if (take(scan, rewrites[i].noise)) {
			scan->out = stpcpy(scan->out, rewrites[i].replacement);
			return true;
		}
	}
	if (!take(scan, "[abi:"))
		return false;
	while (scan->in < scan->end && *scan->in++ != ']')
		;
	return true;
}

static bool drop_default_argument(struct scan *scan)
{
	struct scan ahead = *scan;

	if (!scan->depth || !take(&ahead, ", "))
		return false;
	if (!take(&ahead, "alloc::alloc::Global")) {
		if (!take(&ahead, "std::__1::") && !take(&ahead, "std::"))
			return false;
		if (!name_match_any(ahead.in, ahead.end, default_arguments))
			return false;
	}
	scan->in = name_skip_until(ahead.in, scan->end, ",");
	return true;
}

/* The demangler leaves the comma of an empty pack. */
static bool drop_empty_argument(struct scan *scan)
{
	bool is_first = scan->in > scan->start && scan->in[-1] == '<';

	return (is_first || name_match(scan->in, scan->end, ", ,") || name_match(scan->in, scan->end, ", >")) &&
	       take(scan, ", ");
}

static bool drop_parameters(struct scan *scan)
{
	size_t length;

	if (*scan->in != '(' || scan->depth || scan->detail.signature || scan->in == scan->start)
		return false;
	scan->in = name_skip_brackets(scan->in, scan->end);
	while ((length = name_match_any(scan->in, scan->end, qualifiers)))
		scan->in += length;
	return true;
}

/* The spaces of `> >` and `operator< <`, and the colons of Rust's `::<`. */
static bool drop_padding(struct scan *scan)
{
	bool arguments_go = scan->depth >= scan->detail.depth;

	if (name_match(scan->in, scan->end, " >") || (arguments_go && name_match(scan->in, scan->end, " <")))
		return take(scan, " ");
	if (name_match(scan->in, scan->end, "::<") && (arguments_go || !name_match(scan->in, scan->end, "::<impl ")))
		return take(scan, "::");
	return scan->in > scan->start && scan->in[-1] == '}' && take(scan, "::operator()");
}

static bool take_self_type(struct scan *scan);

// NOLINTBEGIN(misc-no-recursion): bounded by MOST_SELF_TYPES

static void shorten_part(struct scan *scan, const char *in, const char *end)
{
	scan->start = scan->in = in;
	scan->end = end;
	while (scan->in < end) {
		if (take_self_type(scan) || rewrite_noise(scan) || drop_empty_argument(scan) ||
		    drop_default_argument(scan) || drop_parameters(scan) || drop_padding(scan))
			continue;
		if (*scan->in == '<' && scan->depth >= scan->detail.depth) {
			scan->in = name_skip_brackets(scan->in, end);
			continue;
		}
		if (*scan->in == '<')
			scan->depth++;
		else if (*scan->in == '>' && scan->depth)
			scan->depth--;
		size_t length = name_token_length(scan->in, end);

		scan->out = mempcpy(scan->out, scan->in, length);
		scan->in += length;
	}
}

/* Rust's `<Type as Trait>::method` goes by its type, unless that is only `T`, `&str` or the like. */
static const char *shorten_self_type(struct scan *scan, const char *full, const char *end)
{
	const char *close = name_skip_until(full + 1, end, nullptr);
	const char *as = name_skip_until(full + 1, close, " as ");
	const char *type_name_end = memchr(full + 1, '<', (size_t)(as - full - 1));
	bool has_path =
		full + 1 < as && (full[1] == '<' ||
				  (name_is_word(full[1]) && memchr(full, ':', (size_t)((type_name_end ?: as) - full))));

	if (close == end)
		return full;
	if (as < close && scan->detail.signature) {
		*scan->out++ = '<';
		shorten_part(scan, full + 1, close);
		*scan->out++ = '>';
	} else if (as < close && !has_path) {
		shorten_part(scan, as + strlen(" as "), close);
	} else {
		shorten_part(scan, full + 1, as);
	}
	return close + 1;
}

/* A bracket that follows no name opens no arguments. A type that is local to a method has one inside another. */
static bool take_self_type(struct scan *scan)
{
	struct scan inner = *scan;

	if (*scan->in != '<' || scan->depth || scan->self_types == MOST_SELF_TYPES ||
	    (scan->in > scan->start && scan->in[-1] != '['))
		return false;
	inner.self_types++;

	const char *after = shorten_self_type(&inner, scan->in, scan->end);

	if (after == scan->in)
		return false;
	scan->in = after;
	scan->out = inner.out;
	return true;
}

// NOLINTEND(misc-no-recursion)

void name_shorten(const char *full, size_t length, struct name_detail detail, char *out)
{
	struct scan scan = { .out = out, .detail = detail };

	shorten_part(&scan, full, full + length);
	while (scan.out > out && scan.out[-1] == ' ')
		scan.out--;
	if (scan.out == out)
		scan.out = mempcpy(out, full, length);
	*scan.out = '\0';
}

size_t name_stem_length(const char *symbol)
{
	const char *end = strchrnul(symbol, '@');

	for (const char *dot = strchr(symbol, '.'); dot && dot < end; dot = strchr(dot + 1, '.')) {
		size_t length = name_match_any(dot, end, clone_suffixes);

		if (length && dot > symbol && (dot[length - 1] == '.' || !name_is_word(dot[length])))
			return (size_t)(dot - symbol);
	}
	return (size_t)(end - symbol);
}
