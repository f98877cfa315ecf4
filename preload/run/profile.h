/* The beginning and the end of this process's profile.
 * Context: anywhere. */
#ifndef PROF_PROFILE_H
#define PROF_PROFILE_H

#include "shared/layout.h"

/* Creates the file and fills in its header. Called from inside the profiler. */
bool profile_begin(bool forked);

/* The process is about to end, exec or enter a sandbox.
 * Nothing depends on this: it only adds how, and the last figures. */
void profile_end(enum raw_end kind, int code);
void profile_go_on(void); /* it did not after all */

/* The switches that a forked child starts with, since it cannot read its parent's header. */
void profile_remember_switches(void);

#endif
