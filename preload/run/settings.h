/* What the environment that the process started with asks of us.
 * Context: inside malloc, once. */
#ifndef PROF_SETTINGS_H
#define PROF_SETTINGS_H

#include "os/sys.h"
#include "shared/options.h"

struct settings {
	struct options options;
	int32_t rank;	 /* -1 outside MPI */
	bool descendant; /* of a run that has begun: the two below are that run's */
	uint64_t run_id; /* 0 in a descendant whose run has no profile */
	const char *path;
	const char *directory;
	char host[65];
};

extern HIDDEN struct settings settings;

/* False if the run has no profile, or none can be named. Says on stderr what is wrong with any setting. */
bool settings_read(void);

#endif
