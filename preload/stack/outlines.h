/* The rules of whole functions. libunwind reads a function's table from its start for each address, so one with
 * thousands of calls, as generated code has, would cost by the square of its size.
 * Context: as stack/unwinder.h. */
#ifndef PROF_OUTLINES_H
#define PROF_OUTLINES_H

#include "stack/unwinder.h"

/* What unwinder_learn() would give. */
struct rule outlines_learn(const struct module *module, uintptr_t pc);

#endif
