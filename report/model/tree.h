/* Trees of cost centres, derived from a profile's stacks. */
#ifndef PROF_TREE_H
#define PROF_TREE_H

#include "model/profile.h"

enum tree_shape {
	TREE_STACKS,  /* true stacks: one node for each distinct sequence of centres */
	TREE_CALLS,   /* a recursive call goes back to the earlier node, as in GHC; unless query.keep_recursion */
	TREE_CALLERS, /* inverted: the root's children are where costs arose, and below each are its callers */
};

struct tree_options {
	enum tree_shape shape;
	uint32_t metrics; /* METRIC_BITs of the columns wanted, besides the query's metric */
	bool by_frame;	  /* keep the lines of one centre apart */
	bool from_sites;  /* stacks end at sample.site, without the allocator wrappers */
	bool with_sites;  /* for TREE_STACKS: fill `at_site` too */

	/* For TREE_CALLERS, which can be far larger than the profile: a node with less than this share (0 to 1) of
	 * every wanted metric is left out, and its cost stays in its parent's `own`. */
	double least_share;

	/* For TREE_CALLERS, or null: only stacks through a centre that matches this pattern, from its outermost frame.
	 */
	const char *callers_of;

	/* If not null, costs by sample that stand in for the query's metric: see history_costs(). */
	const uint64_t *costs;
};

struct tree_node {
	uint32_t centre;
	uint32_t frame; /* one of those that were merged here */
	uint32_t parent, depth;
	uint32_t end; /* the index after its last descendant: its next sibling, if it has one */
};

/* Nodes are in preorder from ROOT, so a loop prints the tree and `i = nodes[i].end` skips a subtree. Siblings are in
 * order of falling total in the query's metric, then in the other wanted ones. Subtrees with no cost are left out. */
struct tree {
	struct tree_node *nodes;
	size_t count;
	uint32_t max_depth;
	uint64_t *own[METRIC_COUNT], *total[METRIC_COUNT]; /* by node; null for a metric that was not wanted */
	uint64_t *at_site[METRIC_COUNT]; /* `own` as the flat tables charge it, at sample.site; null unless asked for */
	double *own_variance[METRIC_CHOICES], *site_variance[METRIC_CHOICES]; /* the model's own */
};

struct tree *tree_build(const struct profile *profile, const struct tree_options *options);
void tree_destroy(struct tree *tree);

#define tree_each_child(child, tree, node)                                                                             \
	for (uint32_t(child) = (node) + 1; (child) < (tree)->nodes[node].end; (child) = (tree)->nodes[child].end)

#endif
