/* A profile's tables also hold what the filters left out. Formats that write whole tables take them from here. */
#ifndef PROF_PRUNED_H
#define PROF_PRUNED_H

#include "model/profile.h"

/* A view with only the stacks that samples lie in, and their frames, centres and modules. The profile must outlive it.
 */
struct profile *pruned_build(const struct profile *profile);
void pruned_destroy(struct profile *view);

#endif
