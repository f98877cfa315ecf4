/* Memory that is never given back, and that a forked child inherits. Pieces lie side by side, so that a short process
 * touches few pages.
 * Context: anywhere. */
#ifndef PROF_LASTING_H
#define PROF_LASTING_H

#include <stddef.h>

void *lasting_take(size_t size); /* zeroed, or NULL */

/* A copy with a final zero, or NULL. */
char *lasting_copy(const char *bytes, size_t length);

#endif
