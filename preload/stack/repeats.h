/* A shortcut for a thread that walks at every allocation, and so meets the same few stacks again and again.
 * Context: inside malloc.
 *
 * Note [Repeated stacks]
 * The walker reuses what a stack shares with the previous one, but steps through the rest. Here we remember that rest:
 * the words that the steps read, and the kept frame at which they ended. While those words hold, that frame is kept and
 * its callers stand, the stack is the same. A hit leaves the kept frames alone, so in a loop all come to be hits. */
#ifndef PROF_REPEATS_H
#define PROF_REPEATS_H

#include "stack/walk.h"

enum { REPEATS_HINTS = 4 };

struct sighting {
	uint32_t node;
	uint32_t hints[REPEATS_HINTS]; /* the caller's to use; zeros when the stack is new to us */
};

/* Starts as zeros. */
struct repeats {
	struct repeat *table;
	uint32_t walks, last_node;
	struct sighting lone;
};

/* As walker_walk(), from the caller of the function whose frame this is. The result holds until the next call. */
struct sighting *repeats_walk(struct repeats *repeats, struct walker *walker, const uintptr_t *frame);

#endif
