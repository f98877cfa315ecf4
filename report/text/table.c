#include "text/table.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "text/columns.h"

enum {
	NAME_WEIGHT = 5, /* a name is cut when it is this much wider than an aside of ASIDE_WEIGHT */
	ASIDE_WEIGHT = 2,
	NARROWEST_ASIDE = 10,
	NARROWEST_NAME = 14,
	WIDEST_PADDING = 100, /* where nothing is cut, a longer cell pushes the rest of its own row aside */
	DEPTH_MARK = 7,	      /* `[1234] ` */
};

void table_column(struct table *table, const char *title, enum column_kind kind)
{
	vec_push(&table->columns, (struct table_column){ .title = arena_strdup(&table->texts, title), .kind = kind });
}

void table_grouped_column(struct table *table, const char *title, const char *group)
{
	table_column(table, title, COLUMN_NUMBER);
	vec_last(&table->columns)->group = group;
}

void table_text(struct table *table, const char *text)
{
	vec_push(&table->cells, (struct table_cell){ .text = arena_strdup(&table->texts, text) });
}

void table_format(struct table *table, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	table_text(table, text);
	free(text);
}

void table_indent(struct table *table, size_t indent)
{
	vec_last(&table->cells)->indent = indent;
}

static bool can_be_cut(const struct table_column *column)
{
	return column->kind >= COLUMN_NAME;
}

/* The spaces before a column. Groups stand further apart. */
static size_t gap_before(const struct table *table, const struct table_column *column)
{
	if (column == table->columns.items)
		return table->margin;
	return column->group != column[-1].group ? 3 : 2;
}

static size_t total_width(const struct table *table)
{
	size_t total = 0;

	vec_each(column, &table->columns)
		total += column->width ? gap_before(table, column) + column->width : 0;
	return total;
}

static void measure(struct table *table, size_t widest)
{
	for (size_t i = 0; i < table->cells.count; i++) {
		const struct table_cell *cell = &table->cells.items[i];
		struct table_column *column = &table->columns.items[i % table->columns.count];
		size_t width = *cell->text ? MAX(cell->indent + columns_of(cell->text), strlen(column->title)) : 0;

		column->width = MAX(column->width, can_be_cut(column) ? MIN(width, widest) : width);
	}
}

static size_t greed(const struct table_column *column)
{
	if (column->kind == COLUMN_ASIDE)
		return column->width > NARROWEST_ASIDE ? column->width * NAME_WEIGHT
		       : column->width		       ? NARROWEST_ASIDE * NAME_WEIGHT
						       : 0;
	return can_be_cut(column) && column->width > NARROWEST_NAME ? column->width * ASIDE_WEIGHT : 0;
}

static void shrink(struct table *table, size_t width)
{
	while (total_width(table) > width) {
		struct table_column *greediest = table->columns.items;

		vec_each(column, &table->columns)
			if (greed(column) >= greed(greediest))
				greediest = column;
		if (!greed(greediest))
			return;
		if (greediest->kind == COLUMN_ASIDE && greediest->width <= NARROWEST_ASIDE)
			greediest->width = 0;
		else
			greediest->width--;
	}
}

/* An indent that would leave the name no room is given as a number. */
static char *fitted_text(const struct table_column *column, struct table_cell cell, bool cuts)
{
	size_t deepest = column->width > NARROWEST_NAME ? column->width - NARROWEST_NAME : 0;
	enum cut cut = column->kind == COLUMN_PATH ? CUT_END : CUT_MIDDLE;
	bool numbered = cell.indent > deepest && cell.indent + columns_of(cell.text) > column->width;
	char *lead = numbered ? xasprintf("%*s[%zu] ", (int)(deepest - MIN(deepest, DEPTH_MARK)), "", cell.indent)
			      : xasprintf("%*s", (int)cell.indent, "");
	char *name = columns_fit(cell.text, cuts && can_be_cut(column) ? column->width - strlen(lead) : SIZE_MAX, cut);
	char *text = xasprintf("%s%s", lead, name);

	free(lead);
	free(name);
	return text;
}

/* Spaces are owed until something follows them, so no line ends in any. */
static void print_row(const struct table *table, const struct table_cell *cell, FILE *out, bool cuts)
{
	size_t owed = 0;

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.items[i];

		if (!column->width)
			continue;

		char *text = fitted_text(column, cell ? cell[i] : (struct table_cell){ column->title, 0 }, cuts);
		size_t padding = column->width - MIN(column->width, columns_of(text));

		owed += gap_before(table, column) + (column->kind == COLUMN_NUMBER ? padding : 0);
		if (*text) {
			fprintf(out, "%*s%s", (int)owed, "", text);
			owed = 0;
		}
		owed += column->kind == COLUMN_NUMBER ? 0 : padding;
		free(text);
	}
	fputc('\n', out);
}

static void print_groups(const struct table *table, FILE *out)
{
	size_t end = 0, written = 0;

	for (size_t i = 0; i < table->columns.count; i++) {
		const struct table_column *column = &table->columns.items[i];

		end += column->width ? gap_before(table, column) + column->width : 0;
		if (column->group && end > written &&
		    (i + 1 == table->columns.count || column[1].group != column->group))
			written += (size_t)fprintf(out, " %*s", (int)(end - written - 1), column->group);
	}
	if (written)
		fputc('\n', out);
}

void table_print(struct table *table, FILE *out, size_t width)
{
	bool cuts = width != SIZE_MAX;

	if (table->cells.count) {
		measure(table, cuts ? width : WIDEST_PADDING);
		shrink(table, width);
		fputc('\n', out);
		print_groups(table, out);
		print_row(table, NULL, out, cuts);
	}
	for (size_t i = 0; i < table->cells.count; i += table->columns.count)
		print_row(table, &table->cells.items[i], out, cuts);
	vec_free(&table->columns);
	vec_free(&table->cells);
	arena_free(&table->texts);
}
