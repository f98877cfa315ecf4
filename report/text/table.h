/* The one table printer. Add the columns, then clean text cell by cell and row by row. All zeros is an empty table.
 * A column with no text in any cell is left out. */
#ifndef PROF_TABLE_H
#define PROF_TABLE_H

#include <stdio.h>

#include "base/arena.h"
#include "base/vec.h"

enum column_kind {
	COLUMN_NUMBER, /* to the right */
	COLUMN_TEXT,   /* to the left; never cut */
	COLUMN_NAME,   /* loses its middle if the table is too wide */
	COLUMN_PATH,   /* loses its end */
	COLUMN_ASIDE,  /* loses its end, but no line number; the last ones are left out if need be */
};

struct table_column {
	const char *title;
	const char *group; /* stands above the neighbours that share the pointer; may be null */
	enum column_kind kind;
	size_t wanted, width;
};

struct table_cell {
	const char *text;
	size_t indent;
};

struct table {
	VEC(struct table_column) columns;
	VEC(struct table_cell) cells;
	struct arena texts;
	size_t margin; /* spaces before each line */
};

void table_column(struct table *table, const char *title, enum column_kind kind);
void table_grouped_column(struct table *table, const char *title, const char *group); /* of numbers */

void table_text(struct table *table, const char *text);
[[gnu::format(printf, 2, 3)]] void table_format(struct table *table, const char *format, ...);
void table_indent(struct table *table, size_t indent); /* the last cell */

/* Prints an empty line and the table, unless it has no rows, and frees it. */
void table_print(struct table *table, FILE *out, size_t width);

#endif
