/* The output formats: one file and one row each. The command line takes --format, its help, the format that a file's
 * name implies, and which options apply, from this table. */
#ifndef PROF_FORMAT_TABLE_H
#define PROF_FORMAT_TABLE_H

#include "model/report.h"

enum format_trait {
	/* Options that it obeys. It refuses those that it lacks. */
	TAKES_BASE = 1 << 0,
	TAKES_BY = 1 << 1,
	TAKES_TOP = 1 << 2,
	TAKES_THRESHOLD = 1 << 3,
	TAKES_WIDTH = 1 << 4,
	TAKES_DETAIL = 1 << 5,
	TAKES_RECURSION = 1 << 6,
	TAKES_VIEWS = 1 << 7, /* --callers, --lines, --annotate, --growth */

	WHOLE_STACKS = 1 << 8, /* it has no flat table, and shows allocator wrappers unless --wrappers=fold is given */

	/* Parts of the profile that are loaded for it. */
	NEEDS_HISTORY = 1 << 9,
	NEEDS_TIMELINE = 1 << 10,

	IS_BINARY = 1 << 11,	  /* never goes to a terminal */
	SHOWS_WARNINGS = 1 << 12, /* otherwise the profile's warnings go to stderr */
	LISTS_NAMES = 1 << 13,	  /* it writes the profile's tables whole: see model/pruned.h */
};

#define EVERY_METRIC (METRIC_BIT(METRIC_CHOICES) - 1)

struct format {
	const char *name;
	const char *help;
	const char *files; /* shell patterns for the last part of -o, separated by spaces; the longest match wins */
	report_writer *write;
	uint32_t traits;
	uint32_t metrics; /* the METRIC_BITs that --metric may name; the lowest is the default */
};

extern const struct format formats[]; /* the first is the default; ends with a null name */

#endif
