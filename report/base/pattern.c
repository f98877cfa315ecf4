#include "base/pattern.h"

#include <fnmatch.h>

static bool is_special(char c)
{
	return c == '*' || c == '?' || c == '[' || c == '\\';
}

/* fnmatch() first converts both strings to wide characters, while the first few bytes nearly always decide. */
bool pattern_matches(const char *pattern, const char *name)
{
	size_t at = 0;

	for (; !is_special(pattern[at]); at++)
		if (pattern[at] != name[at] || !name[at])
			return pattern[at] == name[at];
	return (pattern[at] == '*' && !pattern[at + 1]) || fnmatch(pattern, name, 0) == 0;
}

bool patterns_match(const char *const *patterns, size_t count, const char *name)
{
	for (size_t i = 0; name && i < count; i++)
		if (pattern_matches(patterns[i], name))
			return true;
	return false;
}
