/* A new thread's argument waits in our own memory until the thread runs, and may be the only pointer to a block.
 * Context: inside the profiler. */
#ifndef PROF_HANDOVER_H
#define PROF_HANDOVER_H

struct handover {
	void *argument;
	struct handover *next, **link;
};

/* Between these two the argument is a root. */
void handover_begin(struct handover *handover);
bool handover_end(struct handover *handover); /* false if it is still listed */

const struct handover *handover_first(void); /* with all other threads still */
void handover_forget(void);		     /* after fork */

#endif
