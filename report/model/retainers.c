#include "model/retainers.h"

#include "base/alloc.h"
#include "model/groups.h"
#include "model/internal.h"

/* In the draft, a node's `centre` numbers its site and its `frame` is the first holding that it stands for. */
static uint32_t node_of(const struct profile *profile, struct draft *draft, struct map *sites, uint32_t index,
			uint32_t parent)
{
	const struct holding *holding = &profile->holdings.items[index];

	if (holding->parent == NONE)
		return draft_child(draft, ROOT, index, NONE, index);
	if (holding->sample == NONE)
		return parent;

	uint32_t site =
		map_intern(sites, site_key(profile, profile->samples.items[holding->sample].site), sites->count);

	return draft_folded_child(draft, parent, site, site, index);
}

static struct tree *tree_by_site(const struct profile *profile)
{
	struct draft draft = draft_start();
	struct map sites = {};
	uint32_t *nodes = xcalloc(profile->holdings.count, sizeof(*nodes));
	struct tree *tree = xcalloc(1, sizeof(*tree));

	for (uint32_t i = 0; i < profile->holdings.count; i++) {
		uint32_t parent = profile->holdings.items[i].parent;

		nodes[i] = node_of(profile, &draft, &sites, i, parent == NONE ? ROOT : nodes[parent]);
	}
	tree->own[METRIC_LIVE] = xcalloc(draft.nodes.count, sizeof(uint64_t));
	tree->own[METRIC_LIVE_BLOCKS] = xcalloc(draft.nodes.count, sizeof(uint64_t));
	for (size_t i = 0; i < profile->holdings.count; i++) {
		tree->own[METRIC_LIVE][nodes[i]] += profile->holdings.items[i].bytes;
		tree->own[METRIC_LIVE_BLOCKS][nodes[i]] += profile->holdings.items[i].blocks;
	}
	draft_finish(&draft, &tree, 1, METRIC_LIVE);
	draft_free(&draft);
	map_free(&sites);
	free(nodes);
	return tree;
}

struct retainers *retainers_build(const struct profile *profile)
{
	struct retainers *retainers = xcalloc(1, sizeof(*retainers));
	struct tree *tree = tree_by_site(profile);

	for (size_t i = ROOT + 1; i < tree->count; i++) {
		const struct holding *holding = &profile->holdings.items[tree->nodes[i].frame];
		uint32_t stack = holding->parent == NONE ? NONE : profile->samples.items[holding->sample].site;
		char *label = stack == NONE ? xstrdup(holding->label) : site_label(profile, stack);
		struct retainer retainer = {
			.label = intern_text(&retainers->labels, label),
			.stack = stack,
			.depth = tree->nodes[i].depth - 1,
			.end = tree->nodes[i].end - 1,
			.lost = holding->lost,
			.bytes = tree->own[METRIC_LIVE][i],
			.blocks = tree->own[METRIC_LIVE_BLOCKS][i],
			.retained_bytes = tree->total[METRIC_LIVE][i],
			.retained_blocks = tree->total[METRIC_LIVE_BLOCKS][i],
		};

		vec_push(&retainers->nodes, retainer);
		free(label);
	}
	tree_destroy(tree);
	return retainers;
}

void retainers_destroy(struct retainers *retainers)
{
	if (!retainers)
		return;
	vec_free(&retainers->nodes);
	interner_free(&retainers->labels);
	free(retainers);
}
