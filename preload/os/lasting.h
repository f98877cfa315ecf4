/* Memory that is never unmapped, and that a forked child inherits. Pieces lie side by side, so that a short process
 * touches few pages.
 * Context: anywhere. */
#ifndef PROF_LASTING_H
#define PROF_LASTING_H

#include <stddef.h>

void *lasting_take(size_t size); /* zeroed, or null */

/* Gives the whole pages in this range back to the kernel, and tells their size. They read as zeros afterwards. */
size_t lasting_clear(void *memory, size_t size);

/* A copy with a final zero, or null. */
char *lasting_copy(const char *bytes, size_t length);

#endif
