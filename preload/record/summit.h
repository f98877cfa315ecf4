/* Chooses the moment whose rows stand for the peak: see Note [History and peak].
 * Context: anywhere, but never twice at once on one thread.
 *
 * One thread's large block may be gone before another thread can mark a peak that it saw. So the thread that frees such
 * a block marks the peak first, and after that only a notably higher one takes its place. */
#ifndef PROF_SUMMIT_H
#define PROF_SUMMIT_H

#include "record/level.h"

enum { SUMMIT_LARGE_BLOCK = 32 << 10 };

void summit_reach(int64_t live);

/* For a large block, before its row changes. */
void summit_before_free(const struct level *unreported, size_t footprint);

void summit_forget(void); /* after fork */

#endif
