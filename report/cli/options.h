/* prof-report's options. One table gives their parsing, their help, their completion, and where they apply. */
#ifndef PROF_CLI_OPTIONS_H
#define PROF_CLI_OPTIONS_H

#include "cli/request.h"

enum {
	MOST_OPTIONS = 64,
	SLIP = 2,	/* the most edits between a mistyped word and the one that is suggested */
	NARROWEST = 20, /* columns */
};

/* What an action obeys, besides the traits of its format. */
enum action_trait {
	TAKES_FILTERS = 1 << 28,
	TAKES_METRIC = 1 << 29,
	TAKES_OUTPUT = 1 << 30,
};

struct setting;

struct cli_option {
	const char *name;
	char letter;	   /* 0 if it has none */
	const char *value; /* its placeholder in help, in brackets if it may be left out; null for a switch */
	bool (*parse)(const struct setting *setting, struct error *err);
	size_t slot;	/* a field's offset in the request, or the view or action that the option selects */
	uint64_t needs; /* traits */
	const char *help;
	const char *(*choice)(size_t index); /* the values that it takes, and then null */
	const char *heading;		     /* of the part of the help that it opens */
};

/* One use of an option. */
struct setting {
	const struct cli_option *option;
	const char *text; /* null if there is no value */
	struct request *request;
};

extern const struct cli_option cli_options[]; /* ends with a null name */

bool cli_option_given(const struct request *request, const char *name);

/* Whether it selects a view of the text report, or an action. */
bool cli_option_is_view(const struct cli_option *option);
bool cli_option_is_action(const struct cli_option *option);

/* The choices whose bits are in `mask`, as "a, b or c". The caller frees it. */
char *cli_choices_text(const char *(*choice)(size_t index), uint32_t mask);

/* The choice that is at most `edits` away from the text, and nearest to it; or -1. */
int cli_choice_near(const char *(*choice)(size_t index), const char *text, size_t length, size_t edits);

const char *cli_metric_choice(size_t index);
const char *cli_option_choice(size_t index);

#endif
