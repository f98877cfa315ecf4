/* Finds a peak that many threads hide between them, each with a little that it has not reported.
 * Context: inside malloc.
 *
 * Note [A crowd's peak]
 * A thread that waits reports nothing, so now and then one thread adds up what all have counted. The best moment is
 * when a thread begins to free, since the others are often about to do the same. Churn has many such moments, all
 * alike, so each height of fall gets one look. That starts anew, with a look, once a small share of the elapsed time
 * has paid. */
#ifndef PROF_CROWD_H
#define PROF_CROWD_H

#include "record/slot.h"

/* `height` is how much the calling thread had added when it began to free, or 0 if it has not.
 * Gives the live heap if it took a look, and otherwise 0. */
int64_t crowd_look(int64_t height);

void crowd_forget(void); /* after fork */

#endif
