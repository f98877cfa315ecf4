/* Runs a child in our stead: it gets our descriptors, signal mask and dispositions, and each signal sent to us once. */
#ifndef PROF_SUPERVISE_H
#define PROF_SUPERVISE_H

struct supervision {
	int (*become)(void *context);	 /* runs in the child; if it returns, that is the exit status */
	void (*clean_up)(void *context); /* runs only if we are killed, and then in another process */
	void *context;
};

/* Gives the child's wait status, or fails with errno. We keep only standard error, which becomes our output too. */
bool supervise(const struct supervision *job, int *status);

#endif
