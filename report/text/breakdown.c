/* The tables of --by: one moment, ages, and growth. */
#include "base/alloc.h"
#include "model/history.h"
#include "shared/layout.h"
#include "text/sections.h"

enum { USUAL_ROWS = 20, USUAL_AGE_ROWS = 10, USUAL_ADVICE_ROWS = 5 };

static const char *const titles[BY_COUNT] = {
	"STACK (leaf/caller/...)", "SITE", "MODULE", "TYPE", "SIZE", "KIND", "THREAD", "AGE", "RETAINER",
};

static void add_label_column(struct table *table, enum by by)
{
	table_column(table, titles[by], by == BY_STACK ? COLUMN_PATH : COLUMN_NAME);
}

/* The model takes 0 for no limit. */
static size_t band_limit(const struct sheet *sheet, size_t usual)
{
	size_t limit = sheet_limit(sheet, usual);

	return limit == SIZE_MAX ? 0 : limit;
}

/* Further metrics that help to judge a band, where the user has named none. */
static uint32_t context_of(const struct sheet *sheet)
{
	const struct query *query = &sheet->profile->query;
	uint32_t heap = METRIC_BIT(METRIC_PEAK) | METRIC_BIT(METRIC_LIVE);

	if (sheet->report->metric_given || query->has_to || query->by == BY_AGE || query->by == BY_RETAINER ||
	    query->by == BY_STACK)
		return 0;
	if (query->by == BY_THREAD)
		heap |= METRIC_BIT(METRIC_BYTES) | (sheet->profile->run.has_waits ? METRIC_BIT(METRIC_WAIT) : 0);
	return heap & ~sheet->shown;
}

static bool is_by_fate(const struct sheet *sheet)
{
	return sheet->profile->query.by == BY_AGE && (sheet->metric == METRIC_BYTES || sheet->metric == METRIC_ALLOCS);
}

static void add_band(const struct sheet *sheet, struct table *table, const struct band *band)
{
	const uint64_t *errors = is_by_fate(sheet) ? nullptr : band->error;

	table_text(table, band->other ? "(the rest)" : band->label);
	sheet_cost_cells(sheet, table, EVERY_PART, band->cost, errors);
	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++)
		if (context_of(sheet) & METRIC_BIT(metric))
			table_text(table, units_rough_cost(sheet_is_rough(sheet, metric, errors), metric,
							   (double)band->cost[metric])
						  .text);
}

static struct bands *bands_above_threshold(const struct sheet *sheet, enum by by, size_t usual)
{
	struct bands *bands = bands_build(sheet->profile, by, sheet->metric, band_limit(sheet, usual));
	size_t kept = 1;

	while (kept < bands->rows.count &&
	       sheet_weight(sheet, bands->rows.items[kept].cost) >= sheet->report->threshold)
		kept++;
	if (kept >= bands->rows.count)
		return bands;
	bands_destroy(bands);
	return bands_build(sheet->profile, by, sheet->metric, kept);
}

void section_bands(const struct sheet *whole)
{
	struct sheet sheet = sheet_of_metric(whole->out, whole->report, whole->metric);
	enum by by = sheet.profile->query.by;
	struct bands *bands = bands_above_threshold(&sheet, by, USUAL_ROWS);
	struct table table = {};

	if (is_by_fate(&sheet))
		sheet.column_count = 2; /* A block's fate is known for that one metric alone. */
	add_label_column(&table, by);
	sheet_cost_columns(&sheet, &table, EVERY_PART, nullptr);
	for (size_t metric = 0; metric < METRIC_CHOICES; metric++)
		if (context_of(&sheet) & METRIC_BIT(metric))
			table_column(&table, metric_specs[metric].name, COLUMN_NUMBER);
	vec_each(band, &bands->rows)
		add_band(&sheet, &table, band);
	sheet_table(&sheet, &table);
	bands_destroy(bands);
}

static void write_worth_fixing(const struct sheet *sheet, enum metric metric, const char *title, const char *advice)
{
	struct bands *bands = bands_worth_fixing(sheet->profile, metric, band_limit(sheet, USUAL_ADVICE_ROWS));
	struct table table = {};

	add_label_column(&table, BY_SITE);
	table_column(&table, title, COLUMN_NUMBER);
	table_column(&table, "% of its allocs", COLUMN_NUMBER);
	table_column(&table, "mean size", COLUMN_NUMBER);
	vec_each(band, &bands->rows) {
		double allocations = (double)band->cost[METRIC_ALLOCS];
		double mean_size = allocations > 0 ? (double)band->cost[METRIC_BYTES] / allocations : 0;

		table_text(&table, band->label);
		table_text(&table, units_rough(sheet->profile->estimated[METRIC_ALLOCS], (double)band->cost[metric],
					       units_count)
					   .text);
		table_text(&table, units_percent((double)band->cost[metric], allocations).text);
		table_text(&table,
			   units_rough(sheet_is_rough(sheet, METRIC_ALLOCS, band->error), mean_size, units_bytes).text);
	}
	if (bands->rows.count)
		sheet_paragraph(sheet, "Worth fixing: %s", advice);
	sheet_table(sheet, &table);
	bands_destroy(bands);
}

void section_ages(const struct sheet *sheet)
{
	static const char *const ages[] = { "%temporary", "%young", "%old", "%never" };
	struct bands *bands = bands_above_threshold(sheet, BY_STACK, USUAL_AGE_ROWS);
	struct table table = {};

	add_label_column(&table, BY_STACK);
	table_column(&table, "bytes", COLUMN_NUMBER);
	for (size_t age = 0; age < COUNT_OF(ages); age++)
		table_column(&table, ages[age], COLUMN_NUMBER);
	vec_each(band, &bands->rows) {
		double bytes = (double)band->cost[METRIC_BYTES], fates = 0; /* as estimates, they need not be equal */

		for (size_t age = 0; age < COUNT_OF(ages); age++)
			fates += (double)band->cost[METRIC_TEMPORARY + age];
		table_text(&table, band->other ? "(the rest)" : band->label);
		table_text(&table,
			   units_rough(sheet_is_rough(sheet, METRIC_BYTES, band->error), bytes, units_bytes).text);
		for (size_t age = 0; age < COUNT_OF(ages); age++)
			table_text(&table, units_percent((double)band->cost[METRIC_TEMPORARY + age], fates).text);
	}
	sheet_table(sheet, &table);
	sheet_say(sheet, "(a temporary block is freed before its thread allocates again, and a young one within %d ms)",
		  RAW_YOUNG_MS);
	bands_destroy(bands);
	write_worth_fixing(sheet, METRIC_TEMPORARY_ALLOCS, "temporaries",
			   "these sites make many temporaries. Reuse a buffer, or keep it on the stack.");
	write_worth_fixing(sheet, METRIC_SMALL_REALLOCS, "small reallocs",
			   "these sites grow a block in many small steps. Double its size, or reserve the room.");
}

static void add_growth(struct table *table, const struct band *band, const struct growth *growth, double seconds,
		       bool rough)
{
	double gain = (double)growth->after - (double)growth->before;

	table_text(table, band->label);
	table_text(table, units_rough(rough, (double)growth->before, units_bytes).text);
	table_text(table, units_rough(rough, (double)growth->after, units_bytes).text);
	table_text(table, units_rough(rough, gain, units_bytes).text);
	table_text(table, seconds > 0 ? units_rough(rough, gain / seconds, units_bytes).text : "");
	table_format(table, "%.0f%%", 100 * growth->steadiness);
}

void section_growth(const struct sheet *sheet)
{
	static const char *const columns[] = { "before", "after", "growth", "a second", "steady" };
	const struct profile *profile = sheet->profile;
	enum metric metric = query_level(&profile->query);
	struct growths *growths = growths_build(profile, profile->query.by, band_limit(sheet, USUAL_ROWS));
	double seconds = (double)(growths->to_ns - growths->from_ns) / 1e9, all = 0;
	struct table table = {};

	add_label_column(&table, profile->query.by);
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		table_column(&table, columns[i], COLUMN_NUMBER);
	for (size_t i = 0; i < growths->bands->rows.count; i++)
		all += (double)(growths->rows[i].after - growths->rows[i].before);
	for (size_t i = 0; i < growths->bands->rows.count; i++)
		if ((double)(growths->rows[i].after - growths->rows[i].before) >= all * sheet_threshold(sheet, 0.001))
			add_growth(&table, &growths->bands->rows.items[i], &growths->rows[i], seconds,
				   profile->estimated[metric]);
	sheet_paragraph(sheet, "%s of the %s from %s to %s%s", table.cells.count ? "Growth" : "No part",
			metric_specs[metric].help, units_time((double)growths->from_ns).text,
			units_time((double)growths->to_ns).text,
			table.cells.count ? ". What is 100% steady rose all the way through." : " grew.");
	sheet_table(sheet, &table);
	growths_destroy(growths);
}
