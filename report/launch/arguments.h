/* profrun's command line, checked against the library's table of options. */
#ifndef PROF_LAUNCH_ARGUMENTS_H
#define PROF_LAUNCH_ARGUMENTS_H

#include "shared/options.h"

#include <stdio.h>

struct error;

struct launch_arguments {
	enum { LAUNCH_RUN, LAUNCH_HELP, LAUNCH_VERSION } action;
	struct options options;
	char **command;
};

/* Puts each flag into the environment as its PROF_* variable, and checks the variables that were there before. */
[[nodiscard]] bool arguments_apply(char **argv, struct launch_arguments *arguments, struct error *err);

void arguments_print_help(FILE *out);

#endif
