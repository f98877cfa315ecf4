/* Values as people type them: any letter case, with spaces around. Each returns false for anything else.
 * Context: anywhere. Nothing here allocates or depends on the locale. */
#ifndef PROF_VALUES_H
#define PROF_VALUES_H

#include <stddef.h>
#include <stdint.h>

bool value_switch(const char *text, bool *on);	     /* 1, yes, on, true and their opposites */
bool value_count(const char *text, uint64_t *count); /* 250, 1k, 1.5M, 1e3, 10_000 */
bool value_hertz(const char *text, uint64_t *hertz); /* the same, or with Hz */
bool value_bytes(const char *text, uint64_t *bytes); /* 512, 4k, 10MB (powers of 1000), 10MiB (of 1024) */
bool value_duration(const char *text, uint64_t *ns); /* 0.1 (seconds), 100ms, 2 min */

/* Edits that turn one name into the other, taking no notice of case and of `-` against `_`. For short names. */
size_t value_distance(const char *typed, size_t length, const char *known);

#endif
