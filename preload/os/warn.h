/* One line on the stderr that the process started with, if it still has it.
 * Context: anywhere. */
#ifndef PROF_WARN_H
#define PROF_WARN_H

void warn_start(bool quiet);

/* Joins its arguments, which are strings. */
#define WARN(...) warn_join((const char *const[]){ __VA_ARGS__, 0 })
void warn_join(const char *const parts[]);

const char *warn_reason(long error); /* takes either sign */

#endif
