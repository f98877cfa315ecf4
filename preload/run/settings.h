/* What the environment that the process started with asks of us.
 * Context: inside malloc, once. */
#ifndef PROF_SETTINGS_H
#define PROF_SETTINGS_H

#include "os/sys.h"
#include "shared/options.h"

#define SETTINGS_RUN OPTIONS_PREFIX "RUN"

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

/* Adds PROF_RUN to the environment, by which descendants find this run. Context: ordinary. */
void settings_announce_run(void);
void settings_close_run(void); /* to the programs that this process starts from now on */

#endif
