#include "model/draft.h"

#include "base/alloc.h"

/* A node as its siblings are sorted. */
struct sibling {
	uint32_t node;
	uint64_t cost;
	double other_shares;
};

struct draft draft_start(void)
{
	struct draft draft = {};

	vec_push(&draft.nodes, (struct tree_node){ .parent = NONE });
	return draft;
}

uint32_t draft_child(struct draft *draft, uint32_t parent, uint32_t key, uint32_t centre, uint32_t frame)
{
	uint32_t node = branches_intern(&draft->children, parent, key, draft->nodes.count);

	if (node == draft->nodes.count)
		vec_push(&draft->nodes,
			 (struct tree_node){ centre, frame, parent, draft->nodes.items[parent].depth + 1, 0 });
	return node;
}

void draft_free(struct draft *draft)
{
	vec_free(&draft->nodes);
	branches_free(&draft->children);
}

uint32_t draft_folded_child(struct draft *draft, uint32_t parent, uint32_t key, uint32_t centre, uint32_t frame)
{
	uint32_t node = branches_get(&draft->children, parent, key);

	if (node != NONE)
		return node;
	for (node = parent; node != ROOT; node = draft->nodes.items[node].parent) {
		if (draft->nodes.items[node].centre == centre) {
			return branches_intern(&draft->children, parent, key, node);
		}
	}
	return draft_child(draft, parent, key, centre, frame);
}

uint32_t *draft_add_stacks(struct draft *draft, const struct profile *profile, bool *needed, struct draft_rules rules)
{
	const struct stack *stacks = profile->stacks.items;
	uint32_t *nodes = xcalloc(profile->stacks.count, sizeof(*nodes));

	for (size_t i = profile->stacks.count - 1; i > ROOT; i--)
		needed[stacks[i].parent] |= needed[i];
	for (size_t i = ROOT + 1; i < profile->stacks.count; i++) {
		if (!needed[i])
			continue;

		uint32_t frame = stacks[i].frame, centre = profile->frames.items[frame].centre;

		centre = rules.centres ? rules.centres[centre] : centre;
		nodes[i] = (rules.fold_recursion ? draft_folded_child : draft_child)(
			draft, nodes[stacks[i].parent], rules.by_frame ? frame : centre, centre, frame);
	}
	return nodes;
}

static void add_totals(const struct draft *draft, struct tree *tree, double *shares)
{
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if (!tree->own[metric])
			continue;

		uint64_t *total = tree->total[metric] = xcalloc(draft->nodes.count, sizeof(*total));

		for (size_t i = draft->nodes.count; i-- > 0;) {
			total[i] += tree->own[metric][i];
			if (i != ROOT)
				total[draft->nodes.items[i].parent] += total[i];
		}
		for (size_t i = 0; total[ROOT] && i < draft->nodes.count; i++)
			shares[i] += (double)total[i] / (double)total[ROOT];
	}
}

static int compare_siblings(const void *left, const void *right)
{
	const struct sibling *a = left, *b = right;

	if (a->cost != b->cost)
		return COMPARE(b->cost, a->cost);
	return a->other_shares != b->other_shares ? COMPARE(b->other_shares, a->other_shares)
						  : COMPARE(a->node, b->node);
}

/* Gives each node that has some share its index in preorder, and the size of its subtree. Others have size 0. */
static void place_nodes(const struct draft *draft, const uint64_t *costs, const double *shares, uint32_t *places,
			uint32_t *sizes)
{
	size_t count = draft->nodes.count;
	uint32_t *starts = xcalloc(count + 1, sizeof(*starts));
	struct sibling *siblings = xcalloc(count, sizeof(*siblings));

	for (size_t i = count - 1; i > ROOT; i--) {
		if (shares[i] > 0 || sizes[i]) {
			sizes[draft->nodes.items[i].parent] += ++sizes[i];
			starts[draft->nodes.items[i].parent]++;
		}
	}
	sizes[ROOT]++;
	for (size_t i = 1; i <= count; i++)
		starts[i] += starts[i - 1];
	for (uint32_t i = ROOT + 1; i < count; i++)
		if (sizes[i])
			siblings[--starts[draft->nodes.items[i].parent]] = (struct sibling){ i, costs[i], shares[i] };
	for (size_t parent = ROOT; parent < count; parent++) {
		uint32_t place = places[parent] + 1;

		if (starts[parent + 1] - starts[parent] > 1)
			qsort(siblings + starts[parent], starts[parent + 1] - starts[parent], sizeof(*siblings),
			      compare_siblings);
		for (size_t i = starts[parent]; i < starts[parent + 1]; i++) {
			places[siblings[i].node] = place;
			place += sizes[siblings[i].node];
		}
	}
	free(siblings);
	free(starts);
}

/* Costs and variances are both eight bytes wide. */
static void *reorder(void *column, size_t count, const uint32_t *places, const uint32_t *sizes)
{
	if (!column)
		return nullptr;

	struct cell {
		char bytes[sizeof(uint64_t)];
	} *old = column, *ordered = xcalloc(sizes[ROOT], sizeof(*ordered));

	for (size_t i = 0; i < count; i++)
		if (sizes[i])
			ordered[places[i]] = old[i];
	free(column);
	return ordered;
}

static void arrange(const struct draft *draft, struct tree *tree, const uint32_t *places, const uint32_t *sizes)
{
	tree->count = sizes[ROOT];
	tree->nodes = xcalloc(tree->count, sizeof(*tree->nodes));
	for (size_t i = 0; i < draft->nodes.count; i++) {
		struct tree_node node = draft->nodes.items[i];

		if (!sizes[i])
			continue;
		node.parent = i == ROOT ? NONE : places[node.parent];
		node.end = places[i] + sizes[i];
		tree->nodes[places[i]] = node;
		if (node.depth > tree->max_depth)
			tree->max_depth = node.depth;
	}
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		tree->own[metric] = reorder(tree->own[metric], draft->nodes.count, places, sizes);
		tree->total[metric] = reorder(tree->total[metric], draft->nodes.count, places, sizes);
		tree->at_site[metric] = reorder(tree->at_site[metric], draft->nodes.count, places, sizes);
	}
	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++) {
		tree->own_variance[metric] = reorder(tree->own_variance[metric], draft->nodes.count, places, sizes);
		tree->site_variance[metric] = reorder(tree->site_variance[metric], draft->nodes.count, places, sizes);
	}
}

void draft_finish(const struct draft *draft, struct tree *const *trees, size_t count, enum metric metric)
{
	double *shares = xcalloc(draft->nodes.count, sizeof(*shares));
	uint32_t *places = xcalloc(draft->nodes.count, sizeof(*places));
	uint32_t *sizes = xcalloc(draft->nodes.count, sizeof(*sizes));

	for (size_t i = 0; i < count; i++)
		add_totals(draft, trees[i], shares);
	place_nodes(draft, trees[0]->total[metric], shares, places, sizes);
	for (size_t i = 0; i < count; i++)
		arrange(draft, trees[i], places, sizes);
	free(shares);
	free(places);
	free(sizes);
}
