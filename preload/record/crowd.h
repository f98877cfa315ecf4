/* Keeps the heap's total true when many threads each have a little that they have not reported.
 * Context: inside malloc.
 *
 * Note [A crowd's peak]
 * A thread that waits reports nothing, so now and then one thread takes a look: it adds up what all have counted.
 *
 * Hidden blocks would make the peak too low. The best moment to find them is when a thread begins to free, since the
 * others are often about to do the same. Churn has many such moments, all alike, so each height of fall gets one look.
 * That starts anew, with a look, once a small share of the elapsed time has paid.
 *
 * Hidden frees would make the peak too high. So we allow for those that the last look found, and look again before we
 * believe in a notable new height. */
#ifndef PROF_CROWD_H
#define PROF_CROWD_H

#include "record/slot.h"

bool crowd_hides_much(int64_t most_hidden);

/* `height` is how much the calling thread had added when it began to free, or 0 if it has not.
 * Gives the live heap if it took a look, and otherwise 0. */
int64_t crowd_look(int64_t height, int64_t most_hidden);

int64_t crowd_last_hidden(void); /* the net bytes that the last look found unreported */

/* The live heap, from the bytes that all threads have reported and the frees that the last look found hidden. */
int64_t crowd_correct(int64_t reported);

/* The same, after a new look if the result would be a notable peak or is otherwise in doubt. `most_hidden` is
 * from before `reported` was read. */
int64_t crowd_check(int64_t reported, int64_t most_hidden);

void crowd_forget(void); /* after fork */

#endif
