/* What the sections of a text report share: which costs they show, which rows are worth showing, and their cells. */
#ifndef PROF_SHEET_H
#define PROF_SHEET_H

#include "model/report.h"
#include "text/table.h"
#include "text/units.h"

enum { FEWEST_TICKS = 20 }; /* that say where the time went */

enum cost_part {
	NO_PART,
	PART_SHARES = 1 << 0, /* %time and %alloc, or one metric's amount and share */
	PART_COUNTS = 1 << 1, /* allocations, blocks, calls or messages; and one metric's error */
	PART_DETAIL = 1 << 2, /* shown with -P */
	EVERY_PART = PART_SHARES | PART_COUNTS | PART_DETAIL,
};

enum cost_form { FORM_SHARE, FORM_AMOUNT, FORM_RAW, FORM_ERROR, FORM_SHARE_ERROR };

struct cost_column {
	const char *title;
	enum metric metric;
	enum cost_form form;
	enum cost_part part;
};

struct sheet {
	FILE *out;
	const struct report *report;
	const struct profile *profile;
	enum metric metric;
	uint32_t shown;	  /* METRIC_BITs of the columns */
	uint32_t ranking; /* of the metrics that can make a row worth showing */
	struct cost_column columns[8];
	size_t column_count;
	bool given_away; /* the row at hand is a wrapper, whose allocation is in the row above */
};

/* Time and allocation side by side where that suits the query, and otherwise its metric alone. */
struct sheet sheet_of(FILE *out, const struct report *report);
struct sheet sheet_of_metric(FILE *out, const struct report *report, enum metric metric);

/* The largest share that these costs have of a ranking metric. */
double sheet_weight(const struct sheet *sheet, const uint64_t *cost);

/* What the user asked for, or else `usual`. Asking for one of them, or for --all, lifts the other. */
size_t sheet_limit(const struct sheet *sheet, size_t usual);
double sheet_threshold(const struct sheet *sheet, double usual);

void sheet_cost_columns(const struct sheet *sheet, struct table *table, unsigned parts, const char *group);

/* `errors` is by metric, and null where they are not known. */
bool sheet_is_rough(const struct sheet *sheet, enum metric metric, const uint64_t *errors);
void sheet_cost_cells(const struct sheet *sheet, struct table *table, unsigned parts, const uint64_t *cost,
		      const uint64_t *errors);

/* COST CENTRE, MODULE and SRC. The name is the caller's to add, before sheet_place_cells(). */
void sheet_centre_columns(struct table *table);
void sheet_place_cells(const struct sheet *sheet, struct table *table, const struct centre *centre);

/* Prints the table to fit, and frees it. */
void sheet_table(const struct sheet *sheet, struct table *table);

/* Sentences, wrapped to fit; a paragraph has an empty line before it. */
[[gnu::format(printf, 2, 3)]] void sheet_say(const struct sheet *sheet, const char *format, ...);
#define sheet_paragraph(sheet, ...) (fputc('\n', (sheet)->out), sheet_say(sheet, __VA_ARGS__))

#endif
