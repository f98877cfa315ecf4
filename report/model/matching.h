/* Which centres of two profiles are the same function, though the program may have been rebuilt or renamed. */
#ifndef PROF_MATCHING_H
#define PROF_MATCHING_H

#include "model/profile.h"

enum { BEFORE, AFTER, SIDES };

struct matching {
	uint32_t *numbers[SIDES]; /* by centre; equal for the same function, and ROOT for MAIN. The caller frees them */
	uint32_t count;		  /* they are below this */
};

struct matching matching_build(const struct profile *before, const struct profile *after);

#endif
