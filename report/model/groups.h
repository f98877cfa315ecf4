/* The samples grouped as --by says: what bands.c and history.c rank, and then turn into bands. */
#ifndef PROF_GROUPS_H
#define PROF_GROUPS_H

#include "model/bands.h"
#include "model/draft.h"

struct groups {
	const struct profile *profile;
	enum by by;
	enum metric metric;
	uint32_t *of_sample;	/* NONE for a sample that the metric does not measure */
	VEC(uint32_t) examples; /* by group: one of its samples */

	struct draft draft; /* BY_STACK */
	uint32_t *stack_nodes;
	struct interner types; /* BY_TYPE */
	uint32_t *stack_types;
};

struct groups groups_make(const struct profile *profile, enum by by, enum metric metric); /* not BY_RETAINER */
void groups_free(struct groups *groups);

/* Bands for the `limit` groups (0: all) of highest score above zero, and OTHER if it is wanted and others have such a
 * score. Afterwards `of_sample` gives bands instead of groups. */
struct bands *groups_choose(struct groups *groups, const double *scores, size_t limit, bool with_other);

/* `function (file.c:20)`, for the caller to free. */
char *site_label(const struct profile *profile, uint32_t stack);

static inline uint64_t site_key(const struct profile *profile, uint32_t stack)
{
	return map_pair(stack_frame(profile, stack)->centre, stack_frame(profile, stack)->line);
}

#endif
