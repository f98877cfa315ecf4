/* Where a report goes. A file appears whole or not at all, and never takes the place of a profile. */
#ifndef PROF_OUTPUT_H
#define PROF_OUTPUT_H

#include "base/error.h"

#include <stdio.h>

struct output {
	FILE *stream;
	const char *name; /* for messages */
	char *target;	  /* the file that `draft` becomes; both are null if the stream is written directly */
	char *draft;
};

/* Whether a report may go there. It is cheap, so ask before the work is done. */
[[nodiscard]] bool output_allowed(const char *path, bool binary, struct error *err);

/* Null and `-` are the standard output. */
[[nodiscard]] bool output_open(struct output *output, const char *path, struct error *err);

/* Puts the file in place if `keep` is set and every write succeeded, and returns whether it did. */
[[nodiscard]] bool output_close(struct output *output, bool keep, struct error *err);

#endif
