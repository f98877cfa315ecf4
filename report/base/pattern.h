/* Shell patterns and prefixes, for names. */
#ifndef PROF_PATTERN_H
#define PROF_PATTERN_H

#include <stddef.h>
#include <string.h>

bool pattern_matches(const char *pattern, const char *name);			  /* as fnmatch() with no flags */
bool patterns_match(const char *const *patterns, size_t count, const char *name); /* any of them; null matches none */

/* The rest of a text that starts so, or else null. The text may be null; the prefix is not empty. */
static inline const char *after_prefix(const char *text, const char *prefix)
{
	return text && *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : nullptr;
}

#endif
