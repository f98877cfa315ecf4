/* valgrind's massif format, for ms_print: the heap at each moment, and who allocated it at some of them. */
#include <inttypes.h>

#include "formats/formats.h"
#include "model/history.h"
#include "model/tree.h"

enum {
	DETAILED_SNAPSHOTS = 10,
	MOST_CALLERS = 90, /* ms_print complains of its own recursion at 100 */
};

static constexpr double USUAL_THRESHOLD = 0.01;

struct writer {
	FILE *out;
	const struct profile *profile;
	double threshold;
};

/* A # starts a comment anywhere in a line. */
static void write_text(FILE *out, const char *text)
{
	for (; *text; text++)
		if (*text == '#')
			fputs_unlocked("No.", out);
		else
			putc_unlocked(*text, out);
}

static void write_place(const struct writer *writer, const struct tree_node *node)
{
	const struct frame *frame = &writer->profile->frames.items[node->frame];
	const struct centre *centre = &writer->profile->centres.items[node->centre];
	char *source = source_label(frame->file, frame->line);

	fprintf(writer->out, "0x%" PRIX64 ": ", centre->function ? centre->function->start : 0);
	write_text(writer->out, centre->name);
	fputs(source ? " (" : " (in ", writer->out);
	write_text(writer->out, source ? source : centre_module(writer->profile, centre)->name);
	fputs(")\n", writer->out);
	free(source);
}

/* The callers that are too small to show get one line after the others. */
static bool has_rest(const struct tree *tree, enum metric metric, uint32_t node)
{
	bool has_callers = tree->nodes[node].depth < MOST_CALLERS && tree->nodes[node].end > node + 1;

	return tree->own[metric][node] && (node == ROOT || has_callers);
}

static void write_node(const struct writer *writer, const struct tree *tree, uint32_t node)
{
	enum metric metric = writer->profile->query.metric;
	uint32_t children = has_rest(tree, metric, node);

	tree_each_child(child, tree, node)
		children += tree->nodes[child].depth <= MOST_CALLERS;
	fprintf(writer->out, "%*sn%" PRIu32 ": %" PRIu64 " ", (int)tree->nodes[node].depth, "", children,
		tree->total[metric][node]);
	if (node != ROOT)
		write_place(writer, &tree->nodes[node]);
	else if (metric == METRIC_MAPPED)
		fputs("(page allocation syscalls) mmap/mremap/brk, --alloc-fns, etc.\n", writer->out);
	else
		fputs("(heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n", writer->out);
}

static void write_tree(const struct writer *writer, size_t moment)
{
	enum metric metric = writer->profile->query.metric;
	uint64_t *costs = history_costs(writer->profile, moment);
	struct tree_options options = { .shape = TREE_CALLERS,
					.by_frame = true,
					.from_sites = true,
					.least_share = writer->threshold,
					.costs = costs };
	struct tree *tree = tree_build(writer->profile, &options);

	for (uint32_t node = ROOT; node < tree->count; node++) {
		if (tree->nodes[node].depth <= MOST_CALLERS)
			write_node(writer, tree, node);
		for (uint32_t done = node; done != NONE && tree->nodes[done].end == node + 1;
		     done = tree->nodes[done].parent)
			if (has_rest(tree, metric, done))
				fprintf(writer->out,
					"%*sn0: %" PRIu64 " in other places, all below massif's threshold (%.2f%%)\n",
					(int)tree->nodes[done].depth + 1, "", tree->own[metric][done],
					100 * writer->threshold);
	}
	tree_destroy(tree);
	free(costs);
}

static void write_snapshot(const struct writer *writer, size_t index, uint64_t bytes)
{
	const struct profile *profile = writer->profile;
	const struct moment *moment = &profile->moments.items[index];
	size_t later = profile->moments.count - 1 - index, detail_gap = profile->moments.count / DETAILED_SNAPSHOTS + 1;
	bool is_peak = index == profile->peak_moment, detailed = is_peak || later % detail_gap == 0;
	bool whole_heap = profile->query.metric != METRIC_MAPPED && !profile->left_out[METRIC_BYTES];

	fprintf(writer->out, "#-----------\nsnapshot=%zu\n#-----------\ntime=%" PRIu64 "\n", index,
		moment->time_ns / 1000000);
	fprintf(writer->out, "mem_heap_B=%" PRIu64 "\nmem_heap_extra_B=%" PRIu64 "\nmem_stacks_B=0\n", bytes,
		whole_heap ? moment->slop : 0);
	fprintf(writer->out, "heap_tree=%s\n", is_peak ? "peak" : detailed ? "detailed" : "empty");
	if (detailed)
		write_tree(writer, index);
}

bool massif_write(FILE *out, const struct report *report, struct error *)
{
	const struct profile *profile = report->profile;
	struct writer writer = { out, profile, report->threshold < 0 ? USUAL_THRESHOLD : report->threshold };
	struct series *series = series_build(profile, BY_KIND, 0);

	fputs("desc: (none)\ncmd: ", out);
	write_text(out, run_main_process(&profile->run)->command);
	fputs("\ntime_unit: ms\n", out);
	for (size_t moment = 0; moment < profile->moments.count; moment++) {
		uint64_t bytes = 0;

		for (size_t band = 0; band < series->bands->rows.count; band++)
			bytes += series->values[band * profile->moments.count + moment];
		write_snapshot(&writer, moment, bytes);
	}
	series_destroy(series);
	return true;
}
