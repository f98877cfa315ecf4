/* Does what a request asks: loads the profiles, and hands them to a writer. */
#ifndef PROF_ACTIONS_H
#define PROF_ACTIONS_H

#include "cli/request.h"

enum status { STATUS_OK, STATUS_BAD_INPUT, STATUS_USAGE, STATUS_CONDITION_HOLDS };

/* Sets the error with STATUS_BAD_INPUT and STATUS_USAGE. Warnings and verdicts go to stderr. */
enum status actions_run(const struct request *request, struct error *err);

#endif
