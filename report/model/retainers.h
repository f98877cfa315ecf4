/* Who holds the heap at exit, for a run recorded with --retainers. */
#ifndef PROF_RETAINERS_H
#define PROF_RETAINERS_H

#include "model/profile.h"

/* At depth 0 is a root: a variable, a thread's stack, a mapping, or the lost blocks. Below are the allocation sites of
 * the blocks that it points to, and so on. A chain of blocks from one site is one node. */
struct retainer {
	const char *label;
	uint32_t stack;	     /* one that ends at the site; NONE for a root */
	uint32_t depth, end; /* as in struct tree_node */
	bool lost;
	uint64_t bytes, blocks; /* its own */
	uint64_t retained_bytes, retained_blocks;
};

struct retainers {
	VEC(struct retainer) nodes; /* in preorder; siblings by falling retained_bytes */
	struct interner labels;
};

struct retainers *retainers_build(const struct profile *profile);
void retainers_destroy(struct retainers *retainers);

#endif
