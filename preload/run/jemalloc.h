/* jemalloc sums the footprints that each thread frees. Reading that sum costs a fraction of malloc_usable_size().
 * Context: finding, in the constructor; reading, anywhere. */
#ifndef PROF_JEMALLOC_H
#define PROF_JEMALLOC_H

#include "run/real.h"

/* Sets allocator.freed_counter, if jemalloc is the allocator. */
void jemalloc_find_counter(void);

static inline uint64_t jemalloc_freed(void)
{
	return arch_thread_word(allocator.freed_counter);
}

#endif
