/* Recognises a C++ object by its first word, so that nothing else of the heap's contents reaches the profile.
 * Context: anywhere, on one thread at a time. */
#ifndef PROF_VTABLES_H
#define PROF_VTABLES_H

#include "file/arena.h"

void vtables_start(bool glibc); /* whether that is the allocator. In a forked child too. */

/* Call before each run of reads: what was known of pages and modules may no longer hold. */
void vtables_begin(void);

/* The vtable node for the object at this address, or 0. */
uint32_t vtables_read(struct series *nodes, uintptr_t object, size_t size);

#endif
