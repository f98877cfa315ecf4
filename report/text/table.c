#include "text/table.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "text/columns.h"

enum {
	NARROWEST_ASIDE = 12,
	READABLE_NAME = 38, /* asides are left out before a name is cut shorter */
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

		column->wanted = MAX(column->wanted, can_be_cut(column) ? MIN(width, widest) : width);
	}
}

/* How much the column can spare: a name gives up two columns for each one of an aside. */
static size_t surplus(const struct table_column *column, size_t narrowest_name)
{
	if (column->kind == COLUMN_ASIDE)
		return 2 * (column->width - MIN(column->width, NARROWEST_ASIDE));
	return can_be_cut(column) ? column->width - MIN(column->width, narrowest_name) : 0;
}

static bool shrink(struct table *table, size_t width, size_t narrowest_name)
{
	vec_each(column, &table->columns)
		column->width = column->wanted;
	while (total_width(table) > width) {
		struct table_column *richest = table->columns.items;

		vec_each(column, &table->columns)
			if (surplus(column, narrowest_name) >= surplus(richest, narrowest_name))
				richest = column;
		if (!surplus(richest, narrowest_name))
			return false;
		richest->width--;
	}
	return true;
}

static void fit(struct table *table, size_t width)
{
	for (size_t i = table->columns.count; i-- > 0;)
		if (table->columns.items[i].kind == COLUMN_ASIDE && !shrink(table, width, READABLE_NAME))
			table->columns.items[i].wanted = 0;
	if (!shrink(table, width, READABLE_NAME))
		shrink(table, width, NARROWEST_NAME);
}

/* For a cell that is too wide. An indent that would leave the name no room is given as a number. */
static char *fitted_text(const struct table_column *column, struct table_cell cell, bool cuts)
{
	size_t deepest = column->width > NARROWEST_NAME ? column->width - NARROWEST_NAME : 0;
	bool keeps_end = column->kind == COLUMN_NAME || (column->kind == COLUMN_ASIDE && strchr(cell.text, ':'));
	enum cut cut = keeps_end ? CUT_MIDDLE : CUT_END;
	bool numbered = cell.indent > deepest;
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

		struct table_cell shown = cell ? cell[i] : (struct table_cell){ column->title, 0 };
		size_t width = shown.indent + columns_of(shown.text);
		char *text = width > column->width ? fitted_text(column, shown, cuts) : nullptr;

		if (text) {
			shown = (struct table_cell){ text, 0 };
			width = columns_of(text);
		}

		size_t padding = column->width - MIN(column->width, width);

		owed += gap_before(table, column) + shown.indent + (column->kind == COLUMN_NUMBER ? padding : 0);
		for (; *shown.text && owed; owed--)
			putc_unlocked(' ', out);
		fputs_unlocked(shown.text, out);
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
		fit(table, width);
		fputc('\n', out);
		print_groups(table, out);
		print_row(table, nullptr, out, cuts);
	}
	for (size_t i = 0; i < table->cells.count; i += table->columns.count)
		print_row(table, &table->cells.items[i], out, cuts);
	vec_free(&table->columns);
	vec_free(&table->cells);
	arena_free(&table->texts);
}
