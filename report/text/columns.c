#include "text/columns.h"

#include <stdint.h>
#include <string.h>
#include <wchar.h>

#include "base/alloc.h"

enum { GAP = 2, LONGEST_CHARACTER = 4 };

/* Moves past one character, and returns its width. */
static size_t step(const char **text)
{
	if (!(**text & 0x80)) {
		++*text;
		return 1;
	}

	mbstate_t state = {};
	wchar_t code = 0;
	size_t length = mbrtowc(&code, *text, strnlen(*text, LONGEST_CHARACTER), &state);

	*text += length <= LONGEST_CHARACTER ? length : 1;
	return code && wcwidth(code) >= 0 ? (size_t)wcwidth(code) : 1;
}

static size_t columns_between(const char *text, const char *end)
{
	size_t columns = 0;

	while (text < end)
		columns += step(&text);
	return columns;
}

size_t columns_of(const char *text)
{
	return columns_between(text, strchr(text, '\0'));
}

char *columns_fit(const char *text, size_t columns, enum cut cut)
{
	size_t left = columns_of(text), room = columns > GAP ? columns - GAP : 0;

	if (left <= columns)
		return xstrdup(text);

	/* The end of a name says more than its namespace does. */
	size_t head_room = cut == CUT_END ? room : room * 2 / 5, tail_room = room - head_room;
	const char *head_end = text, *tail = text;

	for (size_t used = 0; left > tail_room;) {
		size_t width = step(&tail);

		left -= width;
		used += width;
		if (used <= head_room)
			head_end = tail;
	}
	return xasprintf("%.*s..%s", (int)(head_end - text), text, tail);
}

void columns_wrap(FILE *out, const char *text, size_t start, size_t indent, size_t columns)
{
	for (size_t column = start; *text;) {
		const char *word = text + strspn(text, " "), *end = strchrnul(word, ' ');

		if (column > indent && column + columns_between(text, end) > columns) {
			fprintf(out, "\n%*s", (int)indent, "");
			column = indent;
			text = word;
		}
		column += columns_between(text, end);
		fwrite(text, 1, (size_t)(end - text), out);
		text = end;
	}
	fputc('\n', out);
}
