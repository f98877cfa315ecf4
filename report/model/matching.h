/* Which centres of two profiles are the same function, though the program may have been rebuilt or renamed. */
#ifndef PROF_MATCHING_H
#define PROF_MATCHING_H

#include "model/profile.h"

enum { BEFORE, AFTER, SIDES };

/* What of a module cannot be matched function by function, and so counts as one. */
enum pool { POOL_NONE, POOL_UNNAMED, POOL_ALL };

struct matching {
	uint32_t *numbers[SIDES]; /* by centre; equal for the same function, and ROOT for MAIN */
	enum pool *pools;	  /* by number */
	uint32_t count;
};

/* The caller frees its parts. */
struct matching matching_build(const struct profile *before, const struct profile *after);

#endif
