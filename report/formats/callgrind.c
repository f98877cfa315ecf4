/* callgrind's format, for KCachegrind and callgrind_annotate: own costs by line, and inherited costs by call. */
#include <inttypes.h>

#include "base/alloc.h"
#include "formats/export.h"
#include "formats/formats.h"
#include "model/tree.h"

/* What one frame spent itself (callee is NONE), or in its calls of one function. */
struct cost_line {
	uint32_t centre, frame, callee;
	uint64_t cost[EXPORT_METRICS];
};

struct writer {
	FILE *out;
	const struct profile *profile;
	struct export_metrics metrics;
	VEC(struct cost_line) lines;
	struct map line_index;
	struct interner objects, files, functions; /* a name is spelt out once, and is a number after that */
};

static void add_cost(struct writer *writer, uint32_t frame, uint32_t callee, uint64_t *const *costs, uint32_t node)
{
	uint64_t any = 0;

	for (size_t i = 0; i < writer->metrics.count; i++)
		any |= costs[writer->metrics.items[i]][node];
	if (!any)
		return;

	uint32_t index = map_intern(&writer->line_index, map_pair(frame, callee), writer->lines.count);

	if (index == writer->lines.count)
		vec_push(&writer->lines,
			 (struct cost_line){ writer->profile->frames.items[frame].centre, frame, callee, {} });
	for (size_t i = 0; i < writer->metrics.count; i++)
		writer->lines.items[index].cost[i] += costs[writer->metrics.items[i]][node];
}

/* Viewers add up the calls into a function, so only the outermost of a recursion may carry the cost. */
static void gather_costs(struct writer *writer, const struct tree *tree)
{
	uint32_t *running_until = xcalloc(writer->profile->centres.count, sizeof *running_until);

	for (uint32_t index = ROOT; index < tree->count; index++) {
		const struct tree_node *node = &tree->nodes[index];

		add_cost(writer, node->frame, NONE, tree->own, index);
		if (index == ROOT || index < running_until[node->centre])
			continue;
		running_until[node->centre] = node->end;
		add_cost(writer, tree->nodes[node->parent].frame, node->centre, tree->total, index);
	}
	free(running_until);
}

static int compare_lines(const void *left, const void *right)
{
	const struct cost_line *a = left, *b = right;

	if (a->centre != b->centre)
		return COMPARE(a->centre, b->centre);
	return COMPARE(map_pair(a->frame, a->callee), map_pair(b->frame, b->callee));
}

static void write_name(FILE *out, const char *key, struct interner *names, const char *name)
{
	size_t known = names->entries.count;
	uint32_t id = intern_id(names, name);

	fprintf(out, "%s=(%" PRIu32 ")%s%s\n", key, id + 1, id == known ? " " : "", id == known ? name : "");
}

/* callgrind_annotate tells functions apart by file and name alone, so the module stands in for a missing file. The
 * brackets keep it from listing the binary as source. */
static void write_function(struct writer *writer, const struct centre *centre, bool called)
{
	const struct module *module = centre_module(writer->profile, centre);
	char *no_file = xasprintf("[%s]", module->name);

	write_name(writer->out, called ? "cob" : "ob", &writer->objects, *module->path ? module->path : module->name);
	write_name(writer->out, called ? "cfi" : "fl", &writer->files, centre->file ? centre->file : no_file);
	write_name(writer->out, called ? "cfn" : "fn", &writer->functions, centre->name);
	free(no_file);
}

static void write_costs(const struct writer *writer, const uint64_t *cost)
{
	for (size_t i = 0; i < writer->metrics.count; i++)
		fprintf(writer->out, " %" PRIu64, cost[i]);
	putc('\n', writer->out);
}

static void write_line(struct writer *writer, const struct cost_line *line)
{
	const struct centre *centres = writer->profile->centres.items;
	uint32_t number = export_line(writer->profile, &writer->profile->frames.items[line->frame]);

	/* Viewers show a call only on a line that has a cost, if only 0, and only if its count is not 0. */
	if (line->callee != NONE) {
		fprintf(writer->out, "%" PRIu32 " 0\n", number);
		write_function(writer, &centres[line->callee], true);
		fprintf(writer->out, "calls=1 %" PRIu32 "\n", centres[line->callee].line);
	}
	fprintf(writer->out, "%" PRIu32, number);
	write_costs(writer, line->cost);
}

static void write_header(const struct writer *writer, const struct tree *tree)
{
	uint64_t totals[EXPORT_METRICS];

	fprintf(writer->out,
		"# callgrind format\nversion: 1\ncreator: libprof %s\ncmd: %s\npositions: line\nevents:", PROF_VERSION,
		run_main_process(&writer->profile->run)->command);
	for (size_t i = 0; i < writer->metrics.count; i++) {
		const struct metric_spec *spec = &metric_specs[writer->metrics.items[i]];

		fprintf(writer->out, " %s%s", spec->name, spec->unit == UNIT_NS ? "_ns" : "");
		totals[i] = tree->total[writer->metrics.items[i]][ROOT];
	}
	fputs("\nsummary:", writer->out);
	write_costs(writer, totals);
}

bool callgrind_write(FILE *out, const struct report *report, struct error *)
{
	const struct profile *profile = report->profile;
	struct writer writer = { .out = out, .profile = profile, .metrics = export_metrics(profile) };
	struct tree_options options = { .shape = TREE_STACKS, .metrics = writer.metrics.bits, .by_frame = true };
	struct tree *tree = tree_build(profile, &options);

	gather_costs(&writer, tree);
	vec_sort(&writer.lines, compare_lines);
	write_header(&writer, tree);
	vec_each(line, &writer.lines) {
		if (line == writer.lines.items || line->centre != line[-1].centre) {
			putc('\n', out);
			write_function(&writer, &profile->centres.items[line->centre], false);
		}
		write_line(&writer, line);
	}
	tree_destroy(tree);
	vec_free(&writer.lines);
	map_free(&writer.line_index);
	interner_free(&writer.objects);
	interner_free(&writer.files);
	interner_free(&writer.functions);
	return true;
}
