/* Shell patterns for names. */
#ifndef PROF_PATTERN_H
#define PROF_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

bool pattern_matches(const char *pattern, const char *name);			  /* as fnmatch() with no flags */
bool patterns_match(const char *const *patterns, size_t count, const char *name); /* any of them; NULL matches none */

#endif
