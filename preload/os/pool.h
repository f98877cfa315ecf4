/* Our own memory, since we cannot use the program's allocator. A forked child has none of it.
 * Context: anywhere, but never twice at once on one thread. */
#ifndef PROF_POOL_H
#define PROF_POOL_H

#include <stddef.h>

void *pool_take(size_t size);	   /* zeroed and aligned to a cache line, or null */
size_t pool_round_up(size_t size); /* the most that can be taken for the same cost */
void pool_give(void *memory, size_t size);
void pool_forget(void); /* after fork */

#endif
