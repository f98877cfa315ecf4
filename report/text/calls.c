/* The call tree and the tree of callers, pruned until they are short enough to read. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/pattern.h"
#include "model/tree.h"
#include "text/sections.h"

enum { FEWEST_ROWS = 10, USUAL_ROWS = 40 };

static constexpr double USUAL_THRESHOLD = 0.01;

struct pruning {
	const struct sheet *sheet;
	const struct tree *tree;
	double threshold;
	uint64_t slight_ns; /* time up to this counts for nothing */
	bool inverted;
	bool folded;					       /* allocation ends above the wrappers */
	enum { SKIP_NOTHING, SKIP_LIBRARIES, SKIP_ANY } skips; /* in a run of calls that only pass the cost on */
};

static void costs_of(uint64_t *const columns[METRIC_COUNT], uint32_t node, uint64_t cost[METRIC_COUNT])
{
	for (size_t metric = 0; metric < METRIC_COUNT; metric++)
		cost[metric] = columns[metric] ? columns[metric][node] : 0;
}

/* In a very short run a lone tick is a large share, and would crowd out what is known of allocation. */
static double weight_of(const struct pruning *pruning, uint64_t cost[METRIC_COUNT])
{
	if (cost[METRIC_TIME] <= pruning->slight_ns)
		cost[METRIC_TIME] = 0;
	return sheet_weight(pruning->sheet, cost);
}

static bool is_kept(const struct pruning *pruning, uint32_t node)
{
	uint64_t total[METRIC_COUNT];

	costs_of(pruning->tree->total, node, total);

	double weight = weight_of(pruning, total);

	return node == ROOT || (weight >= pruning->threshold && (weight > 0 || pruning->sheet->profile->query.all));
}

/* The child of `node` that has all but a negligible part of its cost, or NONE. */
static uint32_t heir_of(const struct pruning *pruning, uint32_t node)
{
	tree_each_child(child, pruning->tree, node) {
		uint64_t rest[METRIC_COUNT], passed[METRIC_COUNT];

		if (!is_kept(pruning, child))
			continue;
		costs_of(pruning->tree->total, node, rest);
		costs_of(pruning->tree->total, child, passed);
		for (size_t metric = 0; metric < METRIC_COUNT; metric++)
			rest[metric] -= passed[metric];
		return weight_of(pruning, rest) < pruning->threshold ? child : NONE;
	}
	return NONE;
}

static const struct centre *centre_at(const struct pruning *pruning, uint32_t node)
{
	return &pruning->sheet->profile->centres.items[pruning->tree->nodes[node].centre];
}

/* A name that tells the program's author little. */
static bool is_plumbing(const struct centre *centre)
{
	static const char *const prefixes[] = { "std::", "__gnu_cxx::", "core::", "alloc::" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (after_prefix(centre->name + strspn(centre->name, "<"), prefixes[i]))
			return true;
	return centre->unnamed;
}

/* Who asked for a library's work is what a tree of callers is read for. */
static bool is_library(const struct pruning *pruning, uint32_t node)
{
	const struct centre *centre = centre_at(pruning, node);

	return is_plumbing(centre) ||
	       (pruning->inverted &&
		(centre->wrapper || after_prefix(centre_module(pruning->sheet->profile, centre)->name, "libc.so")));
}

/* The first and the last call of a run keep their rows, since they say what was asked for and who did it. */
static uint32_t skip_from(const struct pruning *pruning, uint32_t node)
{
	uint32_t parent = pruning->tree->nodes[node].parent;

	if (pruning->skips == SKIP_NOTHING || node == ROOT || parent == ROOT)
		return node;

	bool in_library = is_library(pruning, parent);
	bool only_libraries = pruning->skips == SKIP_LIBRARIES || (pruning->inverted && in_library);

	if (only_libraries && !in_library)
		return node;
	for (uint32_t heir; (heir = heir_of(pruning, node)) != NONE; node = heir)
		if (centre_at(pruning, node)->kind == CENTRE_REGION || (only_libraries && !is_library(pruning, node)))
			break;
	return node;
}

struct tree_row {
	uint32_t node;
	uint32_t indent;
	bool skips; /* some of the calls that lead to it */
};

struct tree_rows {
	struct tree_row *items;
	size_t count, capacity;
};

struct open_node {
	uint32_t node, heir;
};

/* Gives up, and returns false, beyond `limit` rows. */
static bool prune(const struct pruning *pruning, size_t limit, struct tree_rows *rows)
{
	const struct tree_node *nodes = pruning->tree->nodes;
	VEC(struct open_node) open = {};

	rows->count = 0;
	for (uint32_t node = ROOT; node < pruning->tree->count && rows->count <= limit;) {
		if (!is_kept(pruning, node)) {
			node = nodes[node].end;
			continue;
		}
		while (open.count && nodes[vec_last(&open)->node].end <= node)
			open.count--;

		bool inherits = open.count && vec_last(&open)->heir == node;
		uint32_t shown = inherits ? skip_from(pruning, node) : node;

		vec_push(rows, (struct tree_row){ shown, (uint32_t)open.count, shown != node });
		vec_push(&open, (struct open_node){ shown, heir_of(pruning, shown) });
		node = shown + 1;
	}
	vec_free(&open);
	return rows->count <= limit;
}

/* Skips calls first, as that loses no cost, and then raises the threshold. */
static void prune_to_fit(struct pruning *pruning, struct tree_rows *rows)
{
	static const double steps[] = { 0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05,
					0.07,  0.1,   0.15,  0.2,  0.3,	 0.5,  1 };
	const struct profile *profile = pruning->sheet->profile;
	size_t limit = MAX(sheet_limit(pruning->sheet, USUAL_ROWS), FEWEST_ROWS);

	if (prune(pruning, limit, rows))
		return;
	pruning->skips = SKIP_ANY;
	if (pruning->sheet->ranking & METRIC_BIT(METRIC_BYTES) && profile->total[METRIC_TICKS] < FEWEST_TICKS)
		pruning->slight_ns = profile->run.period_ns * 3 / 2;
	for (size_t step = 0; !prune(pruning, limit, rows); step++) {
		if (step == COUNT_OF(steps)) {
			rows->count = limit;
			return;
		}
		pruning->threshold = fmax(pruning->threshold, steps[step]);
	}
}

/* A wrapper that has a row for its time. Zeros would say that it allocates nothing. */
static bool has_given_away(const struct pruning *pruning, uint32_t node)
{
	const uint64_t *bytes = pruning->tree->total[METRIC_BYTES];

	return pruning->folded && pruning->sheet->metric == METRIC_TIME && bytes && !bytes[node] &&
	       centre_at(pruning, node)->wrapper;
}

static void add_row(const struct pruning *pruning, struct table *table, const struct tree_row *row)
{
	struct sheet own_sheet = *pruning->sheet, *sheet = &own_sheet;
	bool inverted = pruning->inverted;
	uint64_t own[METRIC_COUNT], total[METRIC_COUNT];

	costs_of(pruning->tree->own, row->node, own);
	costs_of(pruning->tree->total, row->node, total);
	if (row->node == ROOT) /* without OVERHEAD_of */
		total[METRIC_TIME] = sheet->profile->total[METRIC_TIME];
	sheet->given_away = has_given_away(pruning, row->node);
	table_format(table, "%s%s", row->skips ? "... " : "", centre_at(pruning, row->node)->name);
	table_indent(table, row->indent - inverted);
	sheet_place_cells(sheet, table, centre_at(pruning, row->node));
	table_text(table, own[METRIC_ENTRIES] ? units_count((double)own[METRIC_ENTRIES]).text : "");
	if (!inverted)
		sheet_cost_cells(sheet, table, PART_SHARES, own, nullptr);
	sheet_cost_cells(sheet, table, inverted ? PART_SHARES | PART_COUNTS : PART_SHARES, total, nullptr);
	sheet_cost_cells(sheet, table, PART_DETAIL, inverted ? total : own, nullptr);
}

static void write_legend(const struct pruning *pruning, const struct tree_rows *rows)
{
	bool skips = false, given_away = false;

	vec_each(row, rows) {
		skips |= row->skips;
		given_away |= has_given_away(pruning, row->node);
	}
	if (given_away)
		sheet_say(pruning->sheet, "(^ marks an allocator wrapper; its caller has what it allocates)");
	if (pruning->threshold > 0)
		sheet_say(pruning->sheet, "(stacks under %g%%%s%s are left out; see --threshold)",
			  100 * pruning->threshold, pruning->slight_ns ? " or of one tick" : "",
			  skips ? ", and calls that only pass the cost on (...)," : "");
}

static void write_tree(const struct sheet *sheet, const struct tree_options *options)
{
	bool inverted = options->shape == TREE_CALLERS;
	struct tree *tree = tree_build(sheet->profile, options);
	struct pruning pruning = {
		.sheet = sheet,
		.tree = tree,
		.threshold = fmax(sheet_threshold(sheet, USUAL_THRESHOLD), options->least_share),
		.inverted = inverted,
		.folded = options->from_sites && !inverted,
		.skips = sheet_limit(sheet, USUAL_ROWS) == SIZE_MAX ? SKIP_NOTHING : SKIP_LIBRARIES,
	};
	struct tree_rows rows = {};
	struct table table = {};

	prune_to_fit(&pruning, &rows);
	sheet_centre_columns(&table);
	table_column(&table, "entries", COLUMN_NUMBER);
	if (!inverted)
		sheet_cost_columns(sheet, &table, PART_SHARES, "individual");
	sheet_cost_columns(sheet, &table, inverted ? PART_SHARES | PART_COUNTS : PART_SHARES,
			   inverted ? nullptr : "inherited");
	sheet_cost_columns(sheet, &table, PART_DETAIL, nullptr);
	for (size_t i = inverted; i < rows.count; i++)
		add_row(&pruning, &table, &rows.items[i]);
	sheet_table(sheet, &table);
	write_legend(&pruning, &rows);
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
