/* The call tree and the tree of callers, pruned until they are short enough to read. */
#include <math.h>

#include "base/alloc.h"
#include "model/tree.h"
#include "text/sections.h"

enum { USUAL_ROWS = 40 };

#define USUAL_THRESHOLD 0.01

struct pruning {
	const struct sheet *sheet;
	const struct tree *tree;
	double threshold;
	bool joins; /* a run of calls that only pass the cost on takes one row */
};

static void costs_of(uint64_t *const columns[METRIC_COUNT], uint32_t node, uint64_t cost[METRIC_COUNT])
{
	for (size_t metric = 0; metric < METRIC_COUNT; metric++)
		cost[metric] = columns[metric] ? columns[metric][node] : 0;
}

static bool is_kept(const struct pruning *pruning, uint32_t node)
{
	uint64_t total[METRIC_COUNT];

	costs_of(pruning->tree->total, node, total);

	double weight = sheet_weight(pruning->sheet, total);

	return node == ROOT || (weight >= pruning->threshold && (weight > 0 || pruning->sheet->profile->query.all));
}

/* The child of `node` that has all but a negligible part of the cost of `first`, or NONE. */
static uint32_t heir_of(const struct pruning *pruning, uint32_t first, uint32_t node)
{
	tree_each_child(child, pruning->tree, node) {
		uint64_t rest[METRIC_COUNT], passed[METRIC_COUNT];

		if (!is_kept(pruning, child))
			continue;
		costs_of(pruning->tree->total, first, rest);
		costs_of(pruning->tree->total, child, passed);
		for (size_t metric = 0; metric < METRIC_COUNT; metric++)
			rest[metric] -= passed[metric];
		return sheet_weight(pruning->sheet, rest) < pruning->threshold ? child : NONE;
	}
	return NONE;
}

/* One row: the nodes from `first` down to `last`. */
struct branch {
	uint32_t first, last;
	uint32_t indent;
};

struct branches {
	struct branch *items;
	size_t count, capacity;
};

/* Gives up, and returns false, beyond `limit` rows. */
static bool prune(const struct pruning *pruning, size_t limit, struct branches *rows)
{
	const struct tree_node *nodes = pruning->tree->nodes;
	VEC(uint32_t) open_ends = { 0 };

	rows->count = 0;
	for (uint32_t node = ROOT; node < pruning->tree->count && rows->count <= limit;) {
		if (!is_kept(pruning, node)) {
			node = nodes[node].end;
			continue;
		}
		while (open_ends.count && *vec_last(&open_ends) <= node)
			open_ends.count--;

		struct branch row = { node, node, (uint32_t)open_ends.count };

		for (uint32_t heir;
		     pruning->joins && node != ROOT && (heir = heir_of(pruning, node, row.last)) != NONE;)
			row.last = heir;
		vec_push(rows, row);
		vec_push(&open_ends, nodes[node].end);
		node = row.last + 1;
	}
	vec_free(&open_ends);
	return rows->count <= limit;
}

/* Joins runs of calls first, as that loses no figure, and then raises the threshold. */
static void prune_to_fit(struct pruning *pruning, struct branches *rows)
{
	static const double steps[] = { 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05,
					0.07,  0.1,   0.15,  0.2,  0.3,	 0.5,  1 };
	size_t limit = sheet_limit(pruning->sheet, USUAL_ROWS);

	if (prune(pruning, limit, rows))
		return;
	pruning->joins = true;
	for (size_t step = 0; !prune(pruning, limit, rows); step++) {
		if (step == COUNT_OF(steps)) {
			rows->count = limit;
			return;
		}
		pruning->threshold = fmax(pruning->threshold, steps[step]);
	}
}

static const struct centre *centre_at(const struct pruning *pruning, uint32_t node)
{
	return &pruning->sheet->profile->centres.items[pruning->tree->nodes[node].centre];
}

static void add_names(const struct pruning *pruning, struct table *table, const struct branch *row, bool inverted)
{
	const char *first = centre_at(pruning, row->first)->name, *last = centre_at(pruning, row->last)->name;
	uint32_t calls = pruning->tree->nodes[row->last].depth - pruning->tree->nodes[row->first].depth;
	char arrow = inverted ? '<' : '>';

	if (!calls)
		table_text(table, first);
	else if (calls == 1)
		table_format(table, "%s %c %s", first, arrow, last);
	else
		table_format(table, "%s %c(%u)%c %s", first, arrow, calls - 1, arrow, last);
	table_indent(table, row->indent - inverted);
	sheet_place_cells(pruning->sheet, table, centre_at(pruning, row->last));
}

static void add_row(const struct pruning *pruning, struct table *table, const struct branch *row, bool inverted)
{
	const struct sheet *sheet = pruning->sheet;
	uint64_t own[METRIC_COUNT] = { 0 }, total[METRIC_COUNT];

	for (uint32_t node = row->last; node != pruning->tree->nodes[row->first].parent;
	     node = pruning->tree->nodes[node].parent) {
		costs_of(pruning->tree->own, node, total);
		for (size_t metric = 0; metric < METRIC_COUNT; metric++)
			own[metric] += total[metric];
	}
	costs_of(pruning->tree->total, row->first, total);
	add_names(pruning, table, row, inverted);
	table_text(table, own[METRIC_ENTRIES] ? units_count((double)own[METRIC_ENTRIES]).text : "");
	if (!inverted)
		sheet_cost_cells(sheet, table, PART_SHARES, own, NULL);
	sheet_cost_cells(sheet, table, inverted ? PART_SHARES | PART_COUNTS : PART_SHARES, total, NULL);
	sheet_cost_cells(sheet, table, PART_DETAIL, inverted ? total : own, NULL);
}

static void write_legend(const struct pruning *pruning, bool inverted)
{
	const char *joined =
		inverted ? "a <(2)< b: b calls a through 2 others" : "a >(2)> b: a calls b through 2 others";

	if (pruning->threshold > 0)
		sheet_say(pruning->sheet, "(%s%sstacks under %g%% are left out; --threshold=N shows more)",
			  pruning->joins ? joined : "", pruning->joins ? "; " : "", 100 * pruning->threshold);
}

static void write_tree(const struct sheet *sheet, const struct tree_options *options)
{
	bool inverted = options->shape == TREE_CALLERS;
	struct tree *tree = tree_build(sheet->profile, options);
	struct pruning pruning = { sheet, tree, fmax(sheet_threshold(sheet, USUAL_THRESHOLD), options->least_share),
				   false };
	struct branches rows = { 0 };
	struct table table = { 0 };

	prune_to_fit(&pruning, &rows);
	sheet_centre_columns(&table);
	table_column(&table, "entries", COLUMN_NUMBER);
	if (!inverted)
		sheet_cost_columns(sheet, &table, PART_SHARES, "individual");
	sheet_cost_columns(sheet, &table, inverted ? PART_SHARES | PART_COUNTS : PART_SHARES,
			   inverted ? NULL : "inherited");
	sheet_cost_columns(sheet, &table, PART_DETAIL, NULL);
	for (size_t i = inverted; i < rows.count; i++)
		add_row(&pruning, &table, &rows.items[i], inverted);
	sheet_table(sheet, &table);
	write_legend(&pruning, inverted);
	vec_free(&rows);
	tree_destroy(tree);
}

void section_calls(const struct sheet *sheet)
{
	uint32_t entries = sheet->profile->total[METRIC_ENTRIES] ? METRIC_BIT(METRIC_ENTRIES) : 0;

	write_tree(sheet, &(struct tree_options){ .shape = TREE_CALLS,
						  .metrics = sheet->shown | entries,
						  .from_sites = !sheet->profile->query.all });
}

void section_callers(const struct sheet *sheet)
{
	const char *function = sheet->report->function;
	double threshold = sheet_threshold(sheet, function ? USUAL_THRESHOLD / 10 : USUAL_THRESHOLD);

	if (function)
		sheet_paragraph(sheet,
				"The inherited cost of %s, by caller. Each row calls the one that it stands under.",
				function);
	else
		sheet_paragraph(sheet, "Individual costs, by caller. Each row calls the one that it stands under.");
	write_tree(sheet,
		   &(struct tree_options){ .shape = TREE_CALLERS,
					   .metrics = sheet->shown,
					   .from_sites = !function,
					   .callers_of = function,
					   .least_share = sheet->report->top ? fmax(threshold, 0.0001) : threshold });
}
