#include "base/clean.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

static bool is_shown(uint32_t code)
{
	bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool separates_or_reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	bool no_character = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff || code > 0x10ffff;

	return !control && !separates_or_reorders && !no_character;
}

/* The length of the character here, or 0 if it must be spelt out. */
static size_t shown_length(const unsigned char *at)
{
	static const uint32_t least_code[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };

	if (*at < 0x80)
		return is_shown(*at);
	if (*at < 0xc0 || *at >= 0xf8)
		return 0;

	size_t length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
	uint32_t code = *at & (0x7f >> length);

	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	return code >= least_code[length] && is_shown(code) ? length : 0;
}

/* Characters in `special` get a backslash. */
static char *spell_out(const char *text, const char *special)
{
	char *clean = xmalloc(strlen(text) * strlen("\\xff") + 1), *out = clean;

	for (const unsigned char *at = (const unsigned char *)text; *at;) {
		size_t length = shown_length(at);

		if (strchr(special, *at))
			*out++ = '\\';
		if (length)
			out = mempcpy(out, at, length);
		else if (*at == '\n' || *at == '\t')
			out = stpcpy(out, *at == '\n' ? "\\n" : "\\t");
		else
			out += snprintf(out, sizeof("\\xff"), "\\x%02x", *at);
		at += length ? length : 1;
	}
	*out = '\0';
	return xreallocarray(clean, out - clean + 1, 1);
}

bool text_is_clean(const char *text)
{
	const unsigned char *at = (const unsigned char *)text;

	while (*at >= ' ' && *at <= '~')
		at++;
	for (size_t length; (length = shown_length(at));)
		at += length;
	return !*at;
}

char *clean_text(const char *text)
{
	return spell_out(text, "");
}

static bool is_plain_word(const char *word)
{
	for (const unsigned char *at = (const unsigned char *)word; *at; at++)
		if (*at < 0x80 && !isalnum(*at) && !strchr("%+,-./:=@_", *at))
			return false;
	return *word;
}

static char *in_plain_quotes(const char *word)
{
	char *quoted = xmalloc(strlen(word) * strlen("'\\''") + sizeof("''")), *out = stpcpy(quoted, "'");

	for (; *word; word++)
		out = *word == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, word, 1);
	stpcpy(out, "'");
	return quoted;
}

/* Not every shell has $'...', so it is kept for bytes that cannot be shown. */
char *clean_shell_word(const char *word)
{
	if (text_is_clean(word))
		return is_plain_word(word) ? xstrdup(word) : in_plain_quotes(word);

	char *escaped = spell_out(word, "\\'"), *quoted = xasprintf("$'%s'", escaped);

	free(escaped);
	return quoted;
}
