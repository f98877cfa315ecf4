/* PROF_RUN, the variable by which a run's descendants find it.
 * Context: ordinary; lineage_join() also inside malloc. */
#ifndef PROF_LINEAGE_H
#define PROF_LINEAGE_H

#include "shared/options.h"

#define LINEAGE_VARIABLE OPTIONS_PREFIX "RUN"

bool lineage_join(void);     /* true in a descendant, whose settings then have the run's id and path */
void lineage_announce(void); /* adds the variable to the environment */
void lineage_close(void);    /* the programs that this process starts from now on are not recorded */

/* The same for only those under a seccomp filter. It is for a vfork child, whose environment is its parent's. */
void lineage_close_to_filtered(void);

#endif
