#include "model/tree.h"

#include "base/alloc.h"
#include "model/draft.h"
#include "model/internal.h"

struct builder {
	const struct profile *profile;
	const struct tree_options *options;
	VEC(enum metric) metrics; /* those that are wanted and have costs */
	uint32_t *ends;		  /* by sample: the stack that it counts for, or NONE */
	struct draft draft;
};

/* A stack with cost, on its way from its leaf up to the root. */
struct climber {
	uint32_t leaf, stack, node;
};

static const uint64_t *costs_of(const struct builder *builder, enum metric metric)
{
	bool replaced = builder->options->costs && metric == builder->profile->query.metric;

	return replaced ? builder->options->costs : builder->profile->cost[metric];
}

static uint32_t wanted_metrics(const struct builder *builder)
{
	return builder->options->metrics | METRIC_BIT(builder->profile->query.metric);
}

static void cut_at_callee(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	bool *matches = xcalloc(profile->centres.count, sizeof(*matches));

	for (size_t i = 0; i < profile->centres.count; i++)
		matches[i] = centre_matches(&profile->centres.items[i], builder->options->callers_of);

	uint32_t *outermost = stacks_outermost(profile, matches);

	for (size_t i = 0; i < profile->samples.count; i++)
		builder->ends[i] = outermost[profile->samples.items[i].stack];
	free(outermost);
	free(matches);
}

/* Returns which stacks have cost. */
static bool *find_ends(struct builder *builder)
{
	const struct profile *profile = builder->profile;
	bool *has_cost = xcalloc(profile->stacks.count, sizeof(*has_cost));

	builder->ends = xcalloc(profile->samples.count, sizeof(*builder->ends));
	for (size_t i = 0; i < profile->samples.count; i++)
		builder->ends[i] =
			builder->options->from_sites ? profile->samples.items[i].site : profile->samples.items[i].stack;
	if (builder->options->callers_of)
		cut_at_callee(builder);
	vec_each(metric, &builder->metrics) {
		const uint64_t *costs = costs_of(builder, *metric);

		for (size_t i = 0; i < profile->samples.count; i++)
			if (costs[i] && builder->ends[i] != NONE)
				has_cost[builder->ends[i]] = true;
	}
	return has_cost;
}

static void sum_by(const struct builder *builder, enum metric metric, const uint32_t *keys, uint64_t *sums)
{
	const uint64_t *costs = costs_of(builder, metric);

	for (size_t i = 0; i < builder->profile->samples.count; i++)
		if (costs[i] && builder->ends[i] != NONE)
			sums[keys ? keys[builder->ends[i]] : builder->ends[i]] += costs[i];
}

static uint64_t *sum_at_sites(const struct builder *builder, enum metric metric, const uint32_t *nodes)
{
	const uint64_t *costs = costs_of(builder, metric);
	uint64_t *sums = xcalloc(builder->draft.nodes.count, sizeof(*sums));

	for (size_t i = 0; i < builder->profile->samples.count; i++)
		sums[nodes[builder->profile->samples.items[i].site]] += costs[i];
	return sums;
}

/* Marks the nodes from `first` on that have at least the least share of a metric. */
static void mark_large(const struct builder *builder, const struct climber *climbers, size_t count, size_t first,
		       const uint64_t *costs, uint64_t total, bool *large)
{
	size_t fresh = builder->draft.nodes.count - first;
	uint64_t *sums = xcalloc(fresh, sizeof(*sums));

	for (size_t i = 0; i < count; i++)
		sums[climbers[i].node - first] += costs[climbers[i].leaf];
	for (size_t i = 0; i < fresh; i++)
		large[i] |= sums[i] && (double)sums[i] >= builder->options->least_share * (double)total;
	free(sums);
}

/* Takes all climbers one frame up. Those that arrive at the root, or in a node that is too small, stop. */
static size_t climb(struct builder *builder, struct climber *climbers, size_t count, uint64_t *const *costs,
		    const uint64_t *totals, uint32_t *nodes)
{
	const struct profile *profile = builder->profile;
	size_t first = builder->draft.nodes.count, going = 0;

	for (struct climber *climber = climbers; climber < climbers + count; climber++) {
		uint32_t frame = profile->stacks.items[climber->stack].frame,
			 centre = profile->frames.items[frame].centre;

		climber->node = draft_child(&builder->draft, climber->node, builder->options->by_frame ? frame : centre,
					    centre, frame);
		climber->stack = profile->stacks.items[climber->stack].parent;
	}

	bool *large = xcalloc(builder->draft.nodes.count - first, sizeof(*large));

	vec_each(metric, &builder->metrics)
		mark_large(builder, climbers, count, first, costs[*metric], totals[*metric], large);
	for (size_t i = 0; i < count; i++) {
		if (!large[climbers[i].node - first])
			continue;
		nodes[climbers[i].leaf] = climbers[i].node;
		if (climbers[i].stack != ROOT)
			climbers[going++] = climbers[i];
	}
	free(large);
	return going;
}

/* Grows the inverted tree a level at a time, so that small branches are never built. Returns each stack's node. */
static uint32_t *invert(struct builder *builder, const bool *has_cost)
{
	size_t stack_count = builder->profile->stacks.count;
	uint32_t *nodes = xcalloc(stack_count, sizeof(*nodes));
	uint64_t *costs[METRIC_COUNT] = {}, totals[METRIC_COUNT] = {};
	VEC(struct climber) climbers = {};

	vec_each(metric, &builder->metrics) {
		costs[*metric] = xcalloc(stack_count, sizeof(uint64_t));
		sum_by(builder, *metric, nullptr, costs[*metric]);
		for (size_t i = 0; i < stack_count; i++)
			totals[*metric] += costs[*metric][i];
	}
	for (uint32_t i = ROOT + 1; i < stack_count; i++)
		if (has_cost[i])
			vec_push(&climbers, (struct climber){ i, i, ROOT });
	while (climbers.count)
		climbers.count = climb(builder, climbers.items, climbers.count, costs, totals, nodes);
	vec_each(metric, &builder->metrics)
		free(costs[*metric]);
	vec_free(&climbers);
	return nodes;
}

struct tree *tree_build(const struct profile *profile, const struct tree_options *options)
{
	struct tree *tree = xcalloc(1, sizeof(*tree));
	struct builder builder = { .profile = profile, .options = options, .draft = draft_start() };
	struct draft_rules rules = { options->shape == TREE_CALLS && !profile->query.keep_recursion, options->by_frame,
				     nullptr };

	for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
		if (wanted_metrics(&builder) & METRIC_BIT(metric) && costs_of(&builder, metric) != profile->zeros)
			vec_push(&builder.metrics, metric);

	bool *has_cost = find_ends(&builder);
	uint32_t *nodes = options->shape == TREE_CALLERS ? invert(&builder, has_cost)
							 : draft_add_stacks(&builder.draft, profile, has_cost, rules);

	branches_free(&builder.draft.children);
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if (!(wanted_metrics(&builder) & METRIC_BIT(metric)))
			continue;
		tree->own[metric] = xcalloc(builder.draft.nodes.count, sizeof(uint64_t));
		if (options->with_sites)
			tree->at_site[metric] = sum_at_sites(&builder, metric, nodes);
	}
	vec_each(metric, &builder.metrics)
		sum_by(&builder, *metric, nodes, tree->own[*metric]);
	draft_finish(&builder.draft, &tree, 1, profile->query.metric);

	draft_free(&builder.draft);
	vec_free(&builder.metrics);
	free(builder.ends);
	free(has_cost);
	free(nodes);
	return tree;
}

void tree_destroy(struct tree *tree)
{
	if (!tree)
		return;
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		free(tree->own[metric]);
		free(tree->total[metric]);
		free(tree->at_site[metric]);
	}
	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++) {
		free(tree->own_variance[metric]);
		free(tree->site_variance[metric]);
	}
	free(tree->nodes);
	free(tree);
}
