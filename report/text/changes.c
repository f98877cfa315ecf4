/* What changed since a base, and the verdicts of --fail-if. */
#include "base/alloc.h"
#include "base/clean.h"
#include "text/sections.h"
#include "text/text.h"

enum { USUAL_ROWS = 10 };

static struct figure difference(enum metric metric, struct change change)
{
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%s%.38s",
		 change.after > change.before	? "+"
		 : change.after < change.before ? "-"
						: "",
		 units_cost(metric, (double)change_size(change)).text);
	return figure;
}

static struct figure ratio(struct change change)
{
	struct figure figure = { "new" };

	if (change.before || !change.after)
		snprintf(figure.text, sizeof(figure.text), "%+.1f%%",
			 change.before ? 100 * ((double)change.after / (double)change.before - 1) : 0);
	return figure;
}

static void add_change_columns(struct table *table)
{
	static const char *const titles[] = { "before", "after", "change", "%", "noise" };

	for (size_t i = 0; i < COUNT_OF(titles); i++)
		table_column(table, titles[i], COLUMN_NUMBER);
	table_column(table, "", COLUMN_TEXT);
}

static struct figure side(const struct profile *profile, enum metric metric, uint64_t cost)
{
	bool rough =
		cost == profile->total[metric] ? profile_estimates_total(profile, metric) : profile->estimated[metric];

	return units_rough_cost(rough, metric, (double)cost);
}

static void add_change(struct table *table, const struct comparison *comparison, enum metric metric,
		       struct change change)
{
	table_text(table, side(comparison->before, metric, change.before).text);
	table_text(table, side(comparison->after, metric, change.after).text);
	table_text(table, difference(metric, change).text);
	table_text(table, ratio(change).text);
	table_text(table, change.noise ? units_cost(metric, (double)change.noise).text : "");
	table_text(table, change_size(change) && !change_is_real(change) ? "within noise" : "");
}

struct entry {
	const struct centre_change *row;
	struct change change;
};

static int by_falling_size(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;
	int order = COMPARE(change_size(y->change), change_size(x->change));

	return order ? order : COMPARE(x->row, y->row);
}

static void write_centres(const struct sheet *sheet, const struct comparison *comparison, enum metric metric)
{
	struct change total = comparison->total[metric];
	double least =
		sheet_threshold(sheet, 0.001) * (double)(total.before > total.after ? total.before : total.after);
	size_t limit = sheet_limit(sheet, USUAL_ROWS);
	VEC(struct entry) entries = {};
	struct table table = {};

	vec_each(row, &comparison->rows)
		if (change_size(row->own[metric]) && (double)change_size(row->own[metric]) >= least &&
		    (change_is_real(row->own[metric]) || sheet->profile->query.all))
			vec_push(&entries, (struct entry){ row, row->own[metric] });
	vec_sort(&entries, by_falling_size);
	table_column(&table, "COST CENTRE", COLUMN_NAME);
	table_column(&table, "MODULE", COLUMN_ASIDE);
	add_change_columns(&table);
	for (size_t i = 0; i < entries.count && i < limit; i++) {
		table_text(&table, entries.items[i].row->centre->name);
		table_text(&table, entries.items[i].row->module);
		add_change(&table, comparison, metric, entries.items[i].change);
	}
	sheet_paragraph(sheet,
			entries.count ? "Changes in %s:" : "No cost centre's %s changed notably, beyond the noise.",
			metric_specs[metric].help);
	sheet_table(sheet, &table);
	if (entries.count > limit)
		sheet_say(sheet, "(%zu more; --top=N shows them)", entries.count - limit);
	vec_free(&entries);
}

static bool has_cost(const struct comparison *comparison, enum metric metric)
{
	return (comparison->total[metric].before || comparison->total[metric].after) &&
	       !profile_lacks(comparison->before, metric, BY_STACK) &&
	       !profile_lacks(comparison->after, metric, BY_STACK);
}

void section_changes(const struct sheet *sheet)
{
	struct comparison *comparison = comparison_build(sheet->report->base, sheet->profile);
	uint32_t detailed = METRIC_BIT(sheet->metric);
	struct table table = {};

	if (sheet->ranking & ~detailed)
		detailed |= METRIC_BIT(METRIC_BYTES) | METRIC_BIT(METRIC_ALLOCS) | METRIC_BIT(METRIC_PEAK) |
			    METRIC_BIT(METRIC_LOST);
	if (comparison->before->run.ranks != comparison->after->run.ranks)
		sheet_paragraph(sheet, "Warning: these are sums over %u and %u runs or ranks, before and after.",
				comparison->before->run.ranks, comparison->after->run.ranks);
	table_column(&table, "TOTAL", COLUMN_TEXT);
	add_change_columns(&table);
	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++) {
		if (!has_cost(comparison, metric))
			continue;
		table_text(&table, metric_specs[metric].name);
		add_change(&table, comparison, metric, comparison->total[metric]);
	}
	sheet_table(sheet, &table);
	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++)
		if (detailed & METRIC_BIT(metric) && has_cost(comparison, metric))
			write_centres(sheet, comparison, metric);
	sheet_paragraph(
		sheet,
		"Noise is the most that sampling, and the variation of time between runs, is likely to explain; three "
		"runs a side measure that variation. Smaller changes are left out, unless --all is given.");
	comparison_destroy(comparison);
}

void verdict_write(FILE *out, const struct report *report, const struct condition *condition,
		   const struct verdict *verdict)
{
	struct change change = verdict->change;
	enum metric metric = condition->metric;
	struct figure after = side(report->profile, metric, change.after);
	char *text = clean_text(condition->text);

	fprintf(out, "prof-report: --fail-if '%s' %s: ", text,
		verdict->holds ? "holds" : "would hold, but for the noise");
	if (condition->of_change)
		fprintf(out, "%s went from %s to %s (%s, %s)", metric_specs[metric].help,
			side(report->base, metric, change.before).text, after.text, difference(metric, change).text,
			ratio(change).text);
	else
		fprintf(out, "%s came to %s", metric_specs[metric].help, after.text);
	if (change.noise)
		fprintf(out, "; the noise is %s", units_cost(metric, (double)change.noise).text);
	fputc('\n', out);
	free(text);
}
