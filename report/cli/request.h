/* What the command line asks for. Its strings point into the arguments. */
#ifndef PROF_REQUEST_H
#define PROF_REQUEST_H

#include "base/arena.h"
#include "cli/format_table.h"
#include "live/live.h"
#include "model/condition.h"

enum action {
	ACTION_REPORT,
	ACTION_SUMMARY,
	ACTION_WATCH,
	ACTION_CONTROL,
	ACTION_HELP,
	ACTION_VERSION,
	ACTION_COMPLETION,
};

struct words {
	const char **items;
	size_t count, capacity;
};

struct request {
	enum action action;
	const char *program; /* as it was called */
	struct words files, bases;
	const char *output; /* null for the standard output */
	const struct format *format;
	struct query query;
	struct symbol_options symbols;
	struct report report; /* all but its profiles */
	VEC(struct condition) conditions;
	struct control_request control;

	/* As typed; request_parse() carries them over into the above. */
	uint64_t given; /* a bit for each row of the option table */
	unsigned format_index, recursion, wrappers;
	struct words focus, ignore, subsume, threads, processes, debug_dirs;
	struct arena copies;
};

/* Fails on a wrong command line. Free the request in either case. */
[[nodiscard]] bool request_parse(struct request *request, int argc, char **argv, struct error *err);
void request_free(struct request *request);

#endif
