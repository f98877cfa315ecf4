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

/* Starts as zeros. */
struct repeats {
	struct repeat *table;
	uint32_t walks, last_node;
};

/* As walker_walk(). May point `hint` at a word that is the caller's to use, and is mostly the same for one stack. */
uint32_t repeats_walk(struct repeats *repeats, struct walker *walker, const struct position *from, uint32_t **hint);

#endif
