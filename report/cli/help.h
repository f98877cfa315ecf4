/* What the option tables say of themselves. */
#ifndef PROF_HELP_H
#define PROF_HELP_H

#include <stdio.h>

void help_write(FILE *out);
void completion_write(FILE *out); /* for bash; covers profrun too */

#endif
