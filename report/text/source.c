/* Annotated source: a function's lines beside their costs. */
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/clean.h"
#include "base/clock.h"
#include "text/sections.h"

enum { CONTEXT_LINES = 4, TAB_WIDTH = 4, USUAL_FUNCTIONS = 10 };

struct lines {
	const struct flat_row **items;
	size_t count, capacity;
};

struct listing {
	FILE *file; /* null if it was not found, or has ended */
	uint32_t lines_read;
	VEC(char) text; /* of the last line, with its tabs expanded */
};

static FILE *open_regular(const char *folder, const char *path, const struct sheet *sheet)
{
	char *whole = xasprintf("%s%s%s", folder ? folder : "", folder ? "/" : "", path);
	struct stat status;
	FILE *file = stat(whole, &status) == 0 && S_ISREG(status.st_mode) ? fopen(whole, "re") : nullptr;

	if (file && (uint64_t)status.st_mtime > sheet->profile->run.start_unix_ns / NS_PER_SECOND)
		sheet_say(sheet, "This file is newer than the run, so its lines may have moved.");
	free(whole);
	return file;
}

/* Under --source-dir, the longest end of the path that exists there. */
static FILE *open_source(const struct sheet *sheet, const char *path)
{
	const char *folder = sheet->report->source_dir;
	FILE *file = nullptr;

	for (const char *end = path; folder && end && !file; end = strchr(end + 1, '/'))
		file = open_regular(folder, end, sheet);
	if (!file)
		file = open_regular(nullptr, path, sheet);
	if (!file)
		sheet_say(sheet, "This file cannot be read; if it has moved, give --source-dir.");
	return file;
}

/* Compilers end a line at LF, at CR LF and at CR alone. */
static bool read_line(struct listing *listing)
{
	int byte;

	listing->text.count = 0;
	while ((byte = getc(listing->file)) != EOF && byte != '\n' && byte != '\r')
		do
			vec_push(&listing->text, (char)(byte == '\t' || !byte ? ' ' : byte));
		while (byte == '\t' && listing->text.count % TAB_WIDTH);
	if (byte == '\r' && (byte = getc(listing->file)) != '\n')
		ungetc(byte, listing->file);
	vec_push(&listing->text, '\0');
	return byte != EOF || listing->text.count > 1;
}

static void add_source_text(struct table *table, struct listing *listing, uint32_t line)
{
	for (; listing->file && listing->lines_read < line; listing->lines_read++)
		if (!read_line(listing)) {
			fclose(listing->file);
			listing->file = nullptr;
		}

	char *clean = clean_text(listing->file ? listing->text.items : "");

	table_text(table, clean);
	free(clean);
}

static void add_line(const struct sheet *sheet, struct table *table, struct listing *listing, uint32_t line,
		     const struct flat_row *row)
{
	if (!row && !listing->file)
		return;
	if (row) {
		sheet_cost_cells(sheet, table, PART_SHARES, row->own, row->own_error);
		sheet_cost_cells(sheet, table, PART_SHARES, row->inherited, row->inherited_error);
	}
	while (table->cells.count % table->columns.count < table->columns.count - 2)
		table_text(table, "");
	if (line) {
		table_format(table, "%u", line);
		add_source_text(table, listing, line);
	} else {
		table_text(table, "...");
		table_text(table, "");
	}
}

/* The rows are of one file and one centre, in order of line. */
static void write_listing(const struct sheet *sheet, const struct flat_row *const *rows, size_t count)
{
	const struct centre *centre = &sheet->profile->centres.items[rows[0]->centre];
	bool starts_here = centre->file == rows[0]->file && centre->line && centre->line <= rows[0]->line;
	uint32_t next = starts_here ? centre->line : rows[0]->line,
		 context = sheet->profile->query.all ? 10000 : CONTEXT_LINES;
	struct table table = {};

	sheet_paragraph(sheet, "%s in %s", centre->name, rows[0]->file);

	struct listing listing = { .file = open_source(sheet, rows[0]->file) };

	sheet_cost_columns(sheet, &table, PART_SHARES, "individual");
	sheet_cost_columns(sheet, &table, PART_SHARES, "inherited");
	table_column(&table, "line", COLUMN_NUMBER);
	table_column(&table, "", COLUMN_PATH);
	for (size_t i = 0; i <= count; i++) {
		uint32_t stop = i < count ? rows[i]->line : next + CONTEXT_LINES / 2, gap_start = next + context;

		for (; next < stop; next++) {
			if (next == gap_start && stop - next > context + 1) {
				add_line(sheet, &table, &listing, 0, nullptr);
				next = stop - context;
			}
			add_line(sheet, &table, &listing, next, nullptr);
		}
		if (i < count)
			add_line(sheet, &table, &listing, next++, rows[i]);
	}
	sheet_table(sheet, &table);
	if (listing.file)
		fclose(listing.file);
	vec_free(&listing.text);
}

static int by_listing(const void *a, const void *b)
{
	const struct flat_row *x = *(const struct flat_row *const *)a, *y = *(const struct flat_row *const *)b;

	return x->centre != y->centre ? COMPARE(x->centre, y->centre) : strcmp(x->file, y->file);
}

static int by_line(const void *a, const void *b)
{
	int order = by_listing(a, b);

	return order ? order
		     : COMPARE((*(const struct flat_row *const *)a)->line, (*(const struct flat_row *const *)b)->line);
}

void section_source(const struct sheet *sheet, const struct flat *lines)
{
	size_t limit = sheet_limit(sheet, USUAL_FUNCTIONS), listings = 0;
	struct lines rows = {};

	vec_each(row, &lines->rows)
		if (row->file && row->line && sheet_weight(sheet, row->inherited) > 0 &&
		    centre_matches(&sheet->profile->centres.items[row->centre], sheet->report->function))
			vec_push(&rows, row);
	vec_sort(&rows, by_line);
	for (size_t start = 0, end = 1; start < rows.count; start = end++) {
		while (end < rows.count && !by_listing(&rows.items[start], &rows.items[end]))
			end++;
		if (listings++ < limit)
			write_listing(sheet, rows.items + start, end - start);
	}
	if (!listings)
		sheet_paragraph(sheet, "No line of %s has any cost.", sheet->report->function);
	if (listings > limit)
		sheet_paragraph(sheet, "(%zu more match; --top=N shows them)", listings - limit);
	vec_free(&rows);
}
