/* Flat tables: the costliest centres, modules or source lines; regions; and the spread over ranks. */
#include <string.h>

#include "text/sections.h"

enum { FEWEST_ROWS = 3, USUAL_ROWS = 20, USUAL_RANK_ROWS = 10 };

struct pick {
	const struct flat_row *row;
	double weight;
};

struct picks {
	struct pick *items;
	size_t count, capacity;
};

static int by_place(const void *a, const void *b)
{
	return COMPARE(((const struct pick *)a)->row, ((const struct pick *)b)->row);
}

static int by_falling_weight(const void *a, const void *b)
{
	int order = COMPARE(((const struct pick *)b)->weight, ((const struct pick *)a)->weight);

	return order ? order : by_place(a, b);
}

static bool is_built_in(const struct sheet *sheet, const struct flat_row *row)
{
	return row->centre != NONE && sheet->profile->centres.items[row->centre].kind > CENTRE_REGION;
}

/* The weightiest rows, in their own order. Returns how many others have some cost. */
static size_t pick_rows(const struct sheet *sheet, const struct flat *flat, enum flat_key key, size_t usual,
			struct picks *picks)
{
	double threshold = sheet_threshold(sheet, key == FLAT_MODULES ? 0 : 0.01);
	size_t limit = sheet_limit(sheet, usual), costly = 0;

	vec_each(row, &flat->rows) {
		double weight =
			sheet_weight(sheet, key == FLAT_MODULES && row->module != ROOT ? row->inherited : row->own);

		if (weight <= 0 && !(sheet->profile->query.all && is_built_in(sheet, row)))
			continue;
		costly++;
		if (weight >= threshold || (costly <= FEWEST_ROWS && sheet->report->threshold < 0))
			vec_push(picks, (struct pick){ row, weight });
	}
	vec_sort(picks, by_falling_weight);
	if (picks->count > limit)
		picks->count = limit;
	vec_sort(picks, by_place);
	return costly - picks->count;
}

static void add_key_columns(struct table *table, enum flat_key key)
{
	if (key == FLAT_CENTRES)
		sheet_centre_columns(table);
	else
		table_column(table, key == FLAT_LINES ? "LINE" : "MODULE", COLUMN_NAME);
	if (key == FLAT_LINES) {
		table_column(table, "COST CENTRE", COLUMN_NAME);
		table_column(table, "MODULE", COLUMN_ASIDE);
	}
}

static void add_key(const struct sheet *sheet, struct table *table, const struct flat_row *row, enum flat_key key)
{
	if (key == FLAT_LINES && row->file)
		table_format(table, "%s:%u", basename(row->file), row->line);
	else if (key == FLAT_LINES)
		table_text(table, "-");
	if (key != FLAT_MODULES)
		table_text(table, sheet->profile->centres.items[row->centre].name);
	if (key == FLAT_CENTRES)
		sheet_place_cells(sheet, table, &sheet->profile->centres.items[row->centre]);
	else
		table_text(table, sheet->profile->modules.items[row->module].name);
}

void section_flat(const struct sheet *sheet, const struct flat *flat, enum flat_key key)
{
	struct picks picks = {};
	struct table table = {};
	size_t others = pick_rows(sheet, flat, key, USUAL_ROWS, &picks);
	unsigned inherited = key == FLAT_CENTRES ? NO_PART : PART_SHARES;

	add_key_columns(&table, key);
	sheet_cost_columns(sheet, &table, EVERY_PART, inherited ? "individual" : nullptr);
	sheet_cost_columns(sheet, &table, inherited, "inherited");
	vec_each(pick, &picks) {
		add_key(sheet, &table, pick->row, key);
		sheet_cost_cells(sheet, &table, EVERY_PART, pick->row->own, pick->row->own_error);
		sheet_cost_cells(sheet, &table, inherited, pick->row->inherited, pick->row->inherited_error);
	}
	sheet_table(sheet, &table);
	if (others)
		sheet_say(sheet, "(%s more; --top=N shows them)", units_count((double)others).text);
	vec_free(&picks);
}

void section_regions(const struct sheet *sheet, const struct flat *flat)
{
	size_t limit = sheet_limit(sheet, USUAL_ROWS), count = 0;
	struct table table = {};

	table_column(&table, "REGION", COLUMN_NAME);
	table_column(&table, "entries", COLUMN_NUMBER);
	table_column(&table, "inner entries", COLUMN_NUMBER);
	sheet_cost_columns(sheet, &table, PART_SHARES, "inherited");
	vec_each(row, &flat->rows) {
		if (sheet->profile->centres.items[row->centre].kind != CENTRE_REGION || count++ >= limit)
			continue;
		table_text(&table, sheet->profile->centres.items[row->centre].name);
		table_text(&table, units_count((double)row->own[METRIC_ENTRIES]).text);
		table_text(&table,
			   units_count((double)(row->inherited[METRIC_ENTRIES] - row->own[METRIC_ENTRIES])).text);
		sheet_cost_cells(sheet, &table, PART_SHARES, row->inherited, row->inherited_error);
	}
	sheet_table(sheet, &table);
	if (count > limit)
		sheet_say(sheet, "(%zu more; --top=N shows them)", count - limit);
}

void section_ranks(const struct sheet *sheet, const struct flat *flat)
{
	const struct run *run = &sheet->profile->run;
	struct sheet single = sheet_of_metric(sheet->out, sheet->report, sheet->metric);
	bool mpi = run_main_process(run)->rank >= 0;
	struct picks picks = {};
	struct table table = {};

	if (run->ranks < 2 || !sheet->profile->total[sheet->metric])
		return;
	pick_rows(&single, flat, FLAT_CENTRES, USUAL_RANK_ROWS, &picks);
	table_column(&table, "COST CENTRE", COLUMN_NAME);
	table_column(&table, "least", COLUMN_NUMBER);
	table_column(&table, "mean", COLUMN_NUMBER);
	table_column(&table, "greatest", COLUMN_NUMBER);
	table_column(&table, mpi ? "in rank" : "in run", COLUMN_NUMBER);
	for (size_t i = 0; i <= picks.count; i++) {
		const struct centre *centre = &sheet->profile->centres.items[i ? picks.items[i - 1].row->centre : ROOT];
		bool rough = i ? sheet_is_rough(sheet, sheet->metric, nullptr)
			       : profile_estimates_total(sheet->profile, sheet->metric);

		if (i && centre->kind == CENTRE_MAIN)
			continue;
		table_text(&table, centre->name);
		table_text(&table, units_rough_cost(rough, sheet->metric, (double)centre->spread.least).text);
		table_text(&table, units_rough_cost(rough, sheet->metric, (double)centre->spread.mean).text);
		table_text(&table, units_rough_cost(rough, sheet->metric, (double)centre->spread.greatest).text);
		table_format(&table, "%u", centre->spread.greatest_rank);
	}
	sheet_paragraph(sheet, "Inherited %s over %u %s:", metric_specs[sheet->metric].help, run->ranks,
			mpi ? "ranks" : "runs");
	sheet_table(sheet, &table);
	vec_free(&picks);
}
