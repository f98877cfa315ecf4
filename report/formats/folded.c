/* Folded stacks: the names from the root, joined by semicolons, and the stack's own cost. With a base there are two
 * costs, which flamegraph.pl draws as a differential graph. With --by, each line is one band. */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "formats/formats.h"
#include "model/bands.h"
#include "model/compare.h"

struct line {
	char *items;
	size_t count, capacity;
};

static struct line empty_line(void)
{
	return (struct line){ .items = xmalloc(BUFSIZ), .capacity = BUFSIZ };
}

/* Consumers split at every semicolon, and take the end of `worker 2` for a cost. */
static void append_name(struct line *line, const char *name)
{
	size_t length = strlen(name);

	vec_reserve(line, line->count + length + 2);
	if (line->count)
		line->items[line->count++] = ';';

	char *copy = memcpy(line->items + line->count, name, length + 1), *space = strrchr(copy, ' ');

	for (char *at = copy; (at = strchr(at, ';'));)
		*at = ',';
	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
	line->count += length;
}

static uint64_t in_folded_unit(enum metric metric, uint64_t cost)
{
	return metric_specs[metric].unit == UNIT_NS ? (cost + 500) / 1000 : cost;
}

static void write_line(FILE *out, const struct line *line, enum metric metric, const uint64_t *before, uint64_t cost)
{
	uint64_t old = before ? in_folded_unit(metric, *before) : 0;

	cost = in_folded_unit(metric, cost);
	if (!cost && !old)
		return;
	fwrite(line->items, 1, line->count, out);
	if (before)
		fprintf(out, " %" PRIu64, old);
	fprintf(out, " %" PRIu64 "\n", cost);
}

/* `comparison` names the nodes if there is a tree `before`. */
static void write_stacks(FILE *out, const struct profile *profile, struct tree_pair trees,
			 const struct comparison *comparison)
{
	const struct tree *tree = trees.after;
	enum metric metric = profile->query.metric;
	size_t *lengths = xcalloc(tree->max_depth + 1, sizeof(*lengths)); /* of the line, by depth; MAIN is no prefix */
	struct line line = empty_line();

	for (size_t i = 0; i < tree->count; i++) {
		const struct tree_node *node = &tree->nodes[i];

		line.count = node->depth > 1 ? lengths[node->depth - 1] : 0;
		if (i != ROOT && comparison)
			append_name(&line, comparison->rows.items[node->centre].centre->name);
		else
			append_name(&line, profile->centres.items[i == ROOT ? ROOT : node->centre].name);
		lengths[node->depth] = line.count;
		write_line(out, &line, metric, trees.before ? &trees.before->own[metric][i] : nullptr,
			   tree->own[metric][i]);
	}
	vec_free(&line);
	free(lengths);
}

static void write_bands(FILE *out, const struct profile *profile)
{
	enum metric metric = profile->query.metric;
	struct bands *bands = bands_build(profile, profile->query.by, metric, 0);
	struct line line = empty_line();

	vec_each(band, &bands->rows) {
		line.count = 0;
		append_name(&line, band->label);
		write_line(out, &line, metric, nullptr, band->cost[metric]);
	}
	vec_free(&line);
	bands_destroy(bands);
}

static void write_difference(FILE *out, const struct report *report)
{
	struct comparison *comparison = comparison_build(report->base, report->profile);
	struct tree_pair trees = comparison_trees(comparison, METRIC_BIT(report->profile->query.metric));

	write_stacks(out, report->profile, trees, comparison);
	tree_destroy(trees.before);
	tree_destroy(trees.after);
	comparison_destroy(comparison);
}

bool folded_write(FILE *out, const struct report *report, struct error *)
{
	const struct profile *profile = report->profile;

	if (profile->query.by != BY_STACK) {
		write_bands(out, profile);
	} else if (report->base) {
		write_difference(out, report);
	} else {
		struct tree *tree = tree_build(profile, &(struct tree_options){ .shape = TREE_STACKS });

		write_stacks(out, profile, (struct tree_pair){ .after = tree }, nullptr);
		tree_destroy(tree);
	}
	return true;
}
