#include "live/screen.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "text/columns.h"
#include "text/units.h"

#include <curses.h>
#include <math.h>

enum { LINE_TITLE, LINE_TOTALS, LINE_VIEW, LINE_HEADING, LINE_FIRST_ROW };
enum { MODULE_WIDTH = 16, WIDTH_FOR_MODULES = 100 };

static const struct {
	const char *heading;
	int width;
	char key;
} gauge_columns[GAUGES] = {
	[GAUGE_TIME] = { "%CPU", 6, 't' },	  [GAUGE_BYTES] = { "BYTES/s", 9, 'b' },
	[GAUGE_ALLOCS] = { "ALLOCS/s", 11, 'a' }, [GAUGE_LIVE] = { "LIVE", 9, 'l' },
	[GAUGE_GROWTH] = { "GROWTH/s", 10, 'g' },
};

enum gauge screen_gauge_for_key(int key)
{
	enum gauge gauge = 0;

	while (gauge < GAUGES && gauge_columns[gauge].key != key)
		gauge++;
	return gauge;
}

size_t screen_page_rows(void)
{
	return LINES > LINE_FIRST_ROW + 1 ? (size_t)(LINES - LINE_FIRST_ROW - 1) : 1;
}

/* Pads to `width`, but never runs into the next line. */
static void put(const char *text, int width, enum cut cut)
{
	int room = COLS - 1 - getcurx(stdscr);

	width = width < room ? width : room;
	if (width <= 0)
		return;
	char *fitted = columns_fit(text, (size_t)width, cut);

	printw("%s%*s", fitted, width - (int)columns_of(fitted), "");
	free(fitted);
}

[[gnu::format(printf, 2, 3)]] static void put_line(int line, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);

	va_end(arguments);
	if (move(line, 0) == OK)
		put(text, COLS, CUT_END);
	free(text);
}

static struct figure gauge_figure(enum gauge gauge, double value)
{
	struct figure signed_bytes;

	if (gauge == GAUGE_TIME)
		return units_percent(value, NS_PER_SECOND);
	if (gauge == GAUGE_ALLOCS)
		return units_count(value);
	if (gauge != GAUGE_GROWTH || fabs(value) < 1)
		return units_bytes(fabs(value));
	snprintf(signed_bytes.text, sizeof(signed_bytes.text), "%c%.32s", value < 0 ? '-' : '+',
		 units_bytes(fabs(value)).text);
	return signed_bytes;
}

static void put_figure(enum gauge gauge, const char *text)
{
	char *cell = xasprintf("%*s", gauge_columns[gauge].width, text);

	put(cell, gauge_columns[gauge].width + 1, CUT_END);
	free(cell);
}

static void put_names(const char *name, const char *module)
{
	int module_width = COLS >= WIDTH_FOR_MODULES ? MODULE_WIDTH : 0;

	put("", 1, CUT_END);
	put(name, COLS - getcurx(stdscr) - module_width - 1 - (module_width > 0), CUT_MIDDLE);
	put("", 1, CUT_END);
	put(module, module_width, CUT_END);
}

static void draw_summary(const struct screen *screen)
{
	const struct run *run = &screen->profile->run;
	const struct process *first = run_main_process(run);
	const double *totals = screen->activity->totals;
	size_t running = 0;

	vec_each(process, &run->processes)
		running += process->ending == ENDING_RUNNING;
	attron(A_BOLD);
	if (run->running)
		put_line(LINE_TITLE, "%zu process%s running, %s: %s", running, running == 1 ? "" : "es", screen->period,
			 first->command);
	else
		put_line(LINE_TITLE, "Ended (%s), %s: %s", first->ending_text, screen->period, first->command);
	attroff(A_BOLD);
	put_line(LINE_TOTALS, "CPU %s%%, allocating %s/s in %s blocks/s, live %s (%s/s)",
		 gauge_figure(GAUGE_TIME, totals[GAUGE_TIME]).text, gauge_figure(GAUGE_BYTES, totals[GAUGE_BYTES]).text,
		 gauge_figure(GAUGE_ALLOCS, totals[GAUGE_ALLOCS]).text,
		 gauge_figure(GAUGE_LIVE, totals[GAUGE_LIVE]).text,
		 gauge_figure(GAUGE_GROWTH, totals[GAUGE_GROWTH]).text);
}

static void draw_view(const struct activity_view *view, bool estimated)
{
	char *text = xasprintf("%s costs%s", view->inherited ? "Inherited" : "Own", estimated ? " (sampled)" : "");

	vec_each(step, &view->trail) {
		char *longer =
			xasprintf("%s%s%s", text, step == view->trail.items ? " by caller of " : " <- ", step->name);

		free(text);
		text = longer;
	}
	if (move(LINE_VIEW, 0) == OK)
		put(text, COLS, CUT_MIDDLE);
	free(text);
}

static void draw_heading(const struct activity_view *view)
{
	if (move(LINE_HEADING, 0) != OK)
		return;
	for (enum gauge gauge = 0; gauge < GAUGES; gauge++) {
		attrset(gauge == view->order ? A_BOLD | A_REVERSE : A_BOLD);
		put_figure(gauge, gauge_columns[gauge].heading);
	}
	attrset(A_BOLD);
	put_names(view->trail.count ? "CALLER" : "COST CENTRE", "MODULE");
	attrset(A_NORMAL);
}

static void draw_rows(const struct screen *screen)
{
	size_t page = screen_page_rows(), first = screen->selected / page * page;

	for (size_t i = first; i < first + page && i < screen->activity->rows.count; i++) {
		const struct activity_row *row = &screen->activity->rows.items[i];

		if (move(LINE_FIRST_ROW + (int)(i - first), 0) != OK)
			break;
		attrset(i == screen->selected ? A_REVERSE : A_NORMAL);
		for (enum gauge gauge = 0; gauge < GAUGES; gauge++)
			put_figure(gauge, gauge_figure(gauge, row->gauges[gauge]).text);
		put_names(row->name, row->module);
	}
	attrset(A_NORMAL);
}

void screen_draw(const struct screen *screen)
{
	erase();
	draw_summary(screen);
	draw_view(screen->view, screen->profile->estimated[METRIC_BYTES]);
	draw_heading(screen->view);
	draw_rows(screen);
	put_line(LINES - 1, "%s",
		 screen->trouble ?: "t b a l g sort  Enter callers  Left back  i own/inherited  p pause  q quit");
	refresh();
}
