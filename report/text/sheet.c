#include "text/sheet.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "text/columns.h"

enum { WIDEST_PROSE = 110 };

static const struct cost_column paired_columns[] = {
	{ "%time", METRIC_TIME, FORM_SHARE, PART_SHARES },
	{ "%alloc", METRIC_BYTES, FORM_SHARE, PART_SHARES },
	{ "allocs", METRIC_ALLOCS, FORM_RAW, PART_COUNTS },
	{ "ticks", METRIC_TICKS, FORM_RAW, PART_DETAIL },
	{ "bytes", METRIC_BYTES, FORM_RAW, PART_DETAIL },
	{ "+/-time", METRIC_TIME, FORM_SHARE_ERROR, PART_DETAIL },
	{ "+/-alloc", METRIC_BYTES, FORM_SHARE_ERROR, PART_DETAIL },
};

static const struct cost_column count_columns[METRIC_CHOICES] = {
	[METRIC_TIME] = { "ticks", METRIC_TICKS, FORM_RAW, PART_DETAIL },
	[METRIC_BYTES] = { "allocs", METRIC_ALLOCS, FORM_RAW, PART_COUNTS },
	[METRIC_ALLOCS] = { "bytes", METRIC_BYTES, FORM_AMOUNT, PART_COUNTS },
	[METRIC_LIVE] = { "blocks", METRIC_LIVE_BLOCKS, FORM_RAW, PART_COUNTS },
	[METRIC_LOST] = { "blocks", METRIC_LOST_BLOCKS, FORM_RAW, PART_COUNTS },
	[METRIC_WAIT] = { "calls", METRIC_WAIT_CALLS, FORM_RAW, PART_COUNTS },
	[METRIC_SENT] = { "messages", METRIC_SENT_MESSAGES, FORM_RAW, PART_COUNTS },
	[METRIC_RECEIVED] = { "messages", METRIC_RECEIVED_MESSAGES, FORM_RAW, PART_COUNTS },
};

static void add_column(struct sheet *sheet, struct cost_column column)
{
	if (column.part == PART_DETAIL && !sheet->report->detailed)
		return;
	sheet->columns[sheet->column_count++] = column;
	sheet->shown |= METRIC_BIT(column.metric);
}

struct sheet sheet_of_metric(FILE *out, const struct report *report, enum metric metric)
{
	struct sheet sheet = { out, report, report->profile, metric, .ranking = METRIC_BIT(metric) };
	bool raw = report->detailed && metric_specs[metric].unit == UNIT_BYTES;

	add_column(&sheet, (struct cost_column){ metric_specs[metric].name, metric, raw ? FORM_RAW : FORM_AMOUNT,
						 PART_SHARES });
	add_column(&sheet, (struct cost_column){ "%", metric, FORM_SHARE, PART_SHARES });
	add_column(&sheet, (struct cost_column){ "+/-", metric, FORM_ERROR, PART_COUNTS });
	if (count_columns[metric].title)
		add_column(&sheet, count_columns[metric]);
	return sheet;
}

struct sheet sheet_of(FILE *out, const struct report *report)
{
	const struct query *query = &report->profile->query;
	struct sheet sheet = { out, report, report->profile, query->metric, .ranking = METRIC_BIT(query->metric) };

	if (query->metric != METRIC_TIME || query_cuts(query))
		return sheet_of_metric(out, report, query->metric);
	if (!report->metric_given)
		sheet.ranking |= METRIC_BIT(METRIC_BYTES);
	for (size_t i = 0; i < COUNT_OF(paired_columns); i++)
		add_column(&sheet, paired_columns[i]);
	return sheet;
}

double sheet_weight(const struct sheet *sheet, const uint64_t *cost)
{
	double weight = 0;

	for (size_t metric = 0; metric < METRIC_CHOICES; metric++)
		if (sheet->ranking & METRIC_BIT(metric) && sheet->profile->total[metric])
			weight = fmax(weight, (double)cost[metric] / (double)sheet->profile->total[metric]);
	return weight;
}

size_t sheet_limit(const struct sheet *sheet, size_t usual)
{
	if (sheet->report->top)
		return sheet->report->top;
	return sheet->profile->query.all || sheet->report->threshold >= 0 ? SIZE_MAX : usual;
}

double sheet_threshold(const struct sheet *sheet, double usual)
{
	if (sheet->report->threshold >= 0)
		return sheet->report->threshold;
	return sheet->profile->query.all || sheet->report->top ? 0 : usual;
}

void sheet_cost_columns(const struct sheet *sheet, struct table *table, unsigned parts, const char *group)
{
	for (size_t i = 0; i < sheet->column_count; i++)
		if (sheet->columns[i].part & parts)
			table_grouped_column(table, sheet->columns[i].title, group);
}

bool sheet_is_rough(const struct sheet *sheet, enum metric metric, const uint64_t *errors)
{
	const struct profile *profile = sheet->profile;

	return errors ? errors[metric] || profile_estimates_total(profile, metric) : profile->estimated[metric];
}

static void add_cell(const struct sheet *sheet, struct table *table, const struct cost_column *column, double cost,
		     const uint64_t *errors)
{
	enum metric metric = column->metric;
	double total = (double)sheet->profile->total[metric];
	enum metric basis = metric < METRIC_CHOICES ? metric : sheet->metric; /* blocks are as rough as their bytes */
	double error = errors ? (double)errors[basis] : 0;
	bool rough = metric != METRIC_TICKS && sheet_is_rough(sheet, basis, errors);

	if (sheet->given_away && metric_specs[metric].of_allocation)
		table_text(table, "^");
	else if (column->form == FORM_SHARE)
		table_text(table, units_percent(cost, total).text);
	else if (column->form == FORM_AMOUNT)
		table_text(table, units_rough_cost(rough, metric, cost).text);
	else if (column->form == FORM_RAW)
		table_text(table, units_rough(rough, cost, units_count).text);
	else if (error > 0)
		table_text(table,
			   (column->form == FORM_ERROR ? units_cost(metric, error) : units_percent(error, total)).text);
	else
		table_text(table, "");
}

void sheet_cost_cells(const struct sheet *sheet, struct table *table, unsigned parts, const uint64_t *cost,
		      const uint64_t *errors)
{
	for (size_t i = 0; i < sheet->column_count; i++)
		if (sheet->columns[i].part & parts)
			add_cell(sheet, table, &sheet->columns[i], (double)cost[sheet->columns[i].metric], errors);
}

void sheet_centre_columns(struct table *table)
{
	table_column(table, "COST CENTRE", COLUMN_NAME);
	table_column(table, "MODULE", COLUMN_ASIDE);
	table_column(table, "SRC", COLUMN_ASIDE);
}

void sheet_place_cells(const struct sheet *sheet, struct table *table, const struct centre *centre)
{
	const char *stand_in = centre->kind == CENTRE_REGION ? "<region>" : centre->function ? "-" : "<built-in>";
	char *source = source_label(centre->file, centre->line);

	table_text(table, centre_module(sheet->profile, centre)->name);
	table_text(table, source ?: stand_in);
	free(source);
}

void sheet_table(const struct sheet *sheet, struct table *table)
{
	table_print(table, sheet->out, sheet->report->width);
}

void sheet_say(const struct sheet *sheet, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	columns_wrap(sheet->out, text, 0, 2, MIN(sheet->report->width, WIDEST_PROSE));
	free(text);
}
