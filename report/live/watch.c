/* The loop of --watch: reads the run again and again, and answers keys in between. */
#include "live/live.h"

#include "live/screen.h"

#include "base/clock.h"

#include <curses.h>
#include <poll.h>
#include <unistd.h>

static constexpr double MS_PER_SECOND = 1e3;
static constexpr double SHORTEST_PERIOD_SECONDS = 1.0;

/* Reading takes at most a fifth of a core from the machine that is being watched. */
enum { REST_PER_WORK = 4, ESCAPE = 27, ESCAPE_DELAY_MS = 50, DELETE = 127 };

struct watcher {
	watch_loader *load;
	void *context;
	struct profile *before, *now;
	double before_time, now_time, next_time;
	struct error trouble; /* of the last reading */
	bool paused;

	struct activity activity;
	struct activity_view view;
	uint32_t chosen; /* the key of the row that the user moved to; NONE for whichever is first */
};

static double clock_seconds(void)
{
	return (double)monotonic_ns() / NS_PER_SECOND;
}

static void forget_before(struct watcher *watcher)
{
	profile_destroy(watcher->before);
	watcher->before = nullptr;
}

/* A run that has ended is shown whole. A new run may take its file over, so we keep looking. */
static bool read_run(struct watcher *watcher)
{
	double start = clock_seconds();
	struct profile *profile = watcher->load(watcher->context, &watcher->trouble);
	double end = clock_seconds(), rest = REST_PER_WORK * (end - start);

	watcher->next_time = end + (rest > SHORTEST_PERIOD_SECONDS ? rest : SHORTEST_PERIOD_SECONDS);
	if (!profile)
		return false;
	watcher->trouble.message[0] = '\0';
	forget_before(watcher);
	watcher->before = watcher->now;
	watcher->before_time = watcher->now_time;
	watcher->now = profile;
	watcher->now_time = start;
	if (watcher->before &&
	    (!profile->run.running || watcher->before->run.start_unix_ns != profile->run.start_unix_ns))
		forget_before(watcher);
	return true;
}

static double period_seconds(const struct watcher *watcher)
{
	if (watcher->before)
		return watcher->now_time - watcher->before_time;
	return (double)(watcher->now->run.elapsed_ns ?: 1) / NS_PER_SECOND;
}

static void measure(struct watcher *watcher)
{
	activity_measure(&watcher->activity, &watcher->view, watcher->before, watcher->now, period_seconds(watcher));
}

static size_t selected_row(const struct watcher *watcher)
{
	vec_each(row, &watcher->activity.rows)
		if (row->key == watcher->chosen)
			return (size_t)(row - watcher->activity.rows.items);
	return 0;
}

static void draw(const struct watcher *watcher)
{
	char period[64];

	snprintf(period, sizeof(period), "%s %.1f s%s", watcher->before ? "last" : "all", period_seconds(watcher),
		 watcher->paused ? ", paused" : "");
	screen_draw(&(struct screen){ .profile = watcher->now,
				      .activity = &watcher->activity,
				      .view = &watcher->view,
				      .period = period,
				      .trouble = *watcher->trouble.message ? watcher->trouble.message : nullptr,
				      .selected = selected_row(watcher) });
}

static long rows_to_move(const struct watcher *watcher, int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -(long)screen_page_rows();
	case KEY_NPAGE:
		return (long)screen_page_rows();
	case KEY_HOME:
		return -(long)watcher->activity.rows.count;
	case KEY_END:
		return (long)watcher->activity.rows.count;
	default:
		return 0;
	}
}

static void move_selection(struct watcher *watcher, long distance)
{
	long row = (long)selected_row(watcher) + distance, last = (long)watcher->activity.rows.count - 1;

	if (distance && last >= 0)
		watcher->chosen = watcher->activity.rows.items[row < 0 ? 0 : row > last ? last : row].key;
}

/* Returns whether the rows must be measured again. */
static bool change_view(struct watcher *watcher, int key)
{
	struct activity_view *view = &watcher->view;
	bool inwards = key == '\n' || key == KEY_ENTER || key == KEY_RIGHT;
	bool outwards = key == KEY_LEFT || key == KEY_BACKSPACE || key == DELETE || key == ESCAPE;

	if (screen_gauge_for_key(key) != GAUGES) {
		view->order = screen_gauge_for_key(key);
		watcher->chosen = NONE;
	} else if (key == 'i') {
		view->inherited = !view->inherited;
	} else if (inwards && watcher->activity.rows.count) {
		vec_push(&view->trail, watcher->activity.rows.items[selected_row(watcher)]);
		watcher->chosen = NONE;
	} else if (outwards && view->trail.count) {
		watcher->chosen = view->trail.items[--view->trail.count].key;
	} else {
		return false;
	}
	return true;
}

/* With SIGHUP ignored, a terminal that has gone would otherwise keep us spinning. */
static bool has_hung_up(void)
{
	struct pollfd terminal = { .fd = STDIN_FILENO };

	return poll(&terminal, 1, 0) > 0;
}

static void interact(struct watcher *watcher)
{
	measure(watcher);
	for (int key = ERR; key != 'q' && !has_hung_up();) {
		double wait = watcher->next_time - clock_seconds();

		draw(watcher);
		timeout(watcher->paused ? -1 : wait > 0 ? (int)(wait * MS_PER_SECOND) + 1 : 0);
		key = getch();
		watcher->paused ^= key == 'p' || key == ' ';
		move_selection(watcher, rows_to_move(watcher, key));

		bool changed = change_view(watcher, key);

		if ((!watcher->paused && clock_seconds() >= watcher->next_time && read_run(watcher)) || changed)
			measure(watcher);
	}
}

static enum gauge gauge_of(enum metric metric)
{
	if (metric == METRIC_BYTES || metric == METRIC_ALLOCS)
		return metric == METRIC_BYTES ? GAUGE_BYTES : GAUGE_ALLOCS;
	return metric == METRIC_LIVE || metric == METRIC_PEAK ? GAUGE_LIVE : GAUGE_TIME;
}

static bool show(struct watcher *watcher, struct error *err)
{
	SCREEN *terminal = newterm(nullptr, stdout, stdin);

	if (!terminal)
		return error_set(err, "--watch does not know this terminal: TERM=%s", getenv("TERM") ?: "");
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	interact(watcher);
	endwin();
	delscreen(terminal);
	return true;
}

bool watch_run(watch_loader *load, void *context, struct error *err)
{
	struct watcher watcher = { .load = load, .context = context, .chosen = NONE };

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error_set(
			err, "--watch needs a terminal; without it, prof-report reads a running program's profile too");
	if (!read_run(&watcher))
		return error_set(err, "%s", watcher.trouble.message);
	watcher.view.order = gauge_of(watcher.now->query.metric);

	bool shown = show(&watcher, err);

	forget_before(&watcher);
	profile_destroy(watcher.now);
	activity_free(&watcher.activity);
	vec_free(&watcher.view.trail);
	return shown;
}
