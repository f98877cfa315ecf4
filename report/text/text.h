/* Reports for people. They fit report.width, which must not be 0; SIZE_MAX cuts nothing. */
#ifndef PROF_TEXT_H
#define PROF_TEXT_H

#include "model/condition.h"
#include "model/report.h"

report_writer text_write, stats_write;

/* A few lines on a run. `command`, which ends with null, is the one that shows more. */
void summary_write(FILE *out, const struct report *report, const char *const *command);

/* One line on a condition that holds, or that would but for the noise. */
void verdict_write(FILE *out, const struct report *report, const struct condition *condition,
		   const struct verdict *verdict);

#endif
