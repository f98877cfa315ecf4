/* Conservative marking: any aligned word that points into a block keeps it. It goes breadth first, so a block belongs
 * to the nearest of the roots that were given together.
 * Context: inside the profiler, with all other threads still. */
#ifndef PROF_MARK_H
#define PROF_MARK_H

#include "shared/layout.h"

#include <stddef.h>

enum root_flag {
	ROOT_MAY_BE_BLOCK = 1 << 0, /* a stack or TLS from malloc; in other roots, blocks are passed over */
	ROOT_HAS_CHUNKS = 1 << 1,   /* glibc's malloc keeps its lists here */
};

/* Memory to start from, which need not be readable. A holder's frame, if any, is that of `start`. */
struct root {
	struct raw_holder holder;
	uintptr_t start, end;
	unsigned flags;
};

bool mark_begin(size_t (*usable_size)(void *block)); /* false without memory */

void mark_root(const struct root *root);
void mark_rows(const struct raw_holder *holder, bool (*is_held)(uint32_t row));

/* Marks all that the roots so far lead to. */
void mark_onwards(void);

/* Calls the rest lost. False if the result is not whole. */
bool mark_finish(void);

#endif
