/* A new block may still have the pointers of one that was freed, and would seem to hold what they lead to.
 * Context: inside malloc. */
#ifndef PROF_WIPE_H
#define PROF_WIPE_H

#include <stdint.h>

/* Clears the words that could be pointers, in memory that the program has not written yet. Touches no new page. */
void wipe_pointers(uintptr_t start, uintptr_t end);

#endif
