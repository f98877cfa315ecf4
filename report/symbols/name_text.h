/* Steps through a demangled name by tokens and whole brackets. Any text is safe, and none is read from `end` on. */
#ifndef PROF_NAME_TEXT_H
#define PROF_NAME_TEXT_H

#include <string.h>

bool name_is_word(char letter); /* whether it can be part of an identifier */

/* The length of `text` if it stands at `in`, or 0. */
static inline size_t name_match(const char *in, const char *end, const char *text)
{
	if (in >= end || *in != *text)
		return 0;
	size_t length = strlen(text);

	return length <= (size_t)(end - in) && memcmp(in, text, length) == 0 ? length : 0;
}

size_t name_match_any(const char *in, const char *end, const char *const *texts); /* which end with null */

/* Words, operator names and arrows are single tokens, so that what is left of the brackets pairs up. */
size_t name_token_length(const char *in, const char *end);

/* Skips whole brackets up to `stop`, which may be null, or to a bracket that closes without having opened. In
 * parentheses, < and > may be comparisons. */
const char *name_skip_until(const char *in, const char *end, const char *stop);

const char *name_skip_brackets(const char *open, const char *end);

/* The length of the template argument that starts at `argument`. */
size_t name_argument_length(const char *argument);

#endif
