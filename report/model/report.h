/* What a writer is given: finished profiles, and the user's wishes for their looks. */
#ifndef PROF_REPORT_H
#define PROF_REPORT_H

#include "model/profile.h"

#include <stdio.h>

enum view {
	VIEW_COSTS,	/* the flat table and the call tree */
	VIEW_BREAKDOWN, /* --by was given */
	VIEW_CALLERS,
	VIEW_LINES,
	VIEW_SOURCE,
	VIEW_GROWTH,
};

struct report {
	const struct profile *profile;
	const struct profile *base; /* of --base, loaded with the same query; else null */
	bool metric_given;	    /* otherwise query.metric is only a default, and a writer may show others too */

	enum view view;
	const char *function;	/* a pattern: whose source, or whose callers. May be null for callers */
	const char *source_dir; /* may be null */
	size_t top;		/* the most rows or bands; 0 leaves it to the writer */
	double threshold;	/* the least share worth a row, from 0 to 1; negative leaves it to the writer */
	size_t width;		/* in columns; 0 leaves it to the writer */
	bool detailed;		/* -P */
};

/* The caller checks the stream for errors, and has made sure that the profile has the query's metric. */
typedef bool report_writer(FILE *out, const struct report *report, struct error *err);

#endif
