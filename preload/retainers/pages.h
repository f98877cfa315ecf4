/* Reads memory that may be protected, unmapped, or vast and untouched.
 * Context: inside the profiler, with all other threads still. */
#ifndef PROF_PAGES_H
#define PROF_PAGES_H

#include <stdint.h>

typedef void pages_visitor(uintptr_t start, uintptr_t end, const void *context);

void pages_begin(void);
void pages_end(void);

/* Visits the parts of a range that can be read and may have been written. The visitor must not call this again. */
void pages_each_readable(uintptr_t start, uintptr_t end, pages_visitor *visit, const void *context);

#endif
