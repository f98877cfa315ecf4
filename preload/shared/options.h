/* Recording options: one table gives the flags, the PROF_* variables, their help and their parsers.
 * Context: anywhere. Nothing here allocates or depends on the locale. */
#ifndef PROF_OPTIONS_H
#define PROF_OPTIONS_H

#include <stddef.h>
#include <stdint.h>

struct options {
	const char *output; /* null for the default name */
	const char *link;
	uint64_t rate_hz;
	uint64_t census_interval_ns; /* 0: grows with the run */
	uint64_t seed;		     /* 0: a new one each run */
	bool exact, retainers, timeline, waits;
	bool paused, no_ticks, no_census, no_children, quiet;
};

struct option_spec {
	const char *name;
	const char *value;				     /* its placeholder in help; null for a switch */
	const char *(*parse)(const char *text, void *field); /* null, or what was expected instead */
	size_t field;
	const char *help;
};

#define OPTIONS_DEFAULT ((struct options){ .rate_hz = 250 })
#define OPTIONS_PREFIX "PROF_"

enum { OPTION_VARIABLE_SIZE = 32 };

extern const struct option_spec option_specs[]; /* ends with a null name */

/* Takes `census-interval` or `CENSUS_INTERVAL`, in any letter case. Null if there is none. */
const struct option_spec *option_find(const char *name, size_t length);

/* The option whose name is a slip of the hand away from this one, or null. */
const struct option_spec *option_resembling(const char *name, size_t length);

void option_variable(const struct option_spec *spec, char name[OPTION_VARIABLE_SIZE]);

/* Keeps `text` itself for a string option. Returns null, or what was expected: "a rate such as 250 or 1k". */
const char *option_set(struct options *options, const struct option_spec *spec, const char *text);

#endif
