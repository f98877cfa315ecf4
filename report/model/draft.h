/* A tree under construction: nodes in order of creation, so that a parent comes first. */
#ifndef PROF_DRAFT_H
#define PROF_DRAFT_H

#include "base/branches.h"
#include "model/tree.h"

struct draft {
	VEC(struct tree_node) nodes;
	struct branches children;
};

struct draft draft_start(void);
uint32_t draft_child(struct draft *draft, uint32_t parent, uint32_t key, uint32_t centre, uint32_t frame);

/* The same, but a centre that is already on the path leads back to that node. */
uint32_t draft_folded_child(struct draft *draft, uint32_t parent, uint32_t key, uint32_t centre, uint32_t frame);
void draft_free(struct draft *draft);

/* How stacks become nodes. */
struct draft_rules {
	bool fold_recursion, by_frame;
	const uint32_t *centres; /* what each centre is to be known as; null for itself */
};

/* Adds the stacks that are `needed`, and their callers. Returns each one's node, for the caller to free. */
uint32_t *draft_add_stacks(struct draft *draft, const struct profile *profile, bool *needed, struct draft_rules rules);

/* Makes finished trees of `trees`, which have only their `own` columns so far, by node of the draft. All get the same
 * nodes, in the order of the first one's `metric`. */
void draft_finish(const struct draft *draft, struct tree *const *trees, size_t count, enum metric metric);

#endif
