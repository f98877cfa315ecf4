/* Draws the live top with curses, which must have been started. */
#ifndef PROF_SCREEN_H
#define PROF_SCREEN_H

#include "live/activity.h"

struct screen {
	const struct profile *profile;
	const struct activity *activity;
	const struct activity_view *view;
	const char *period;  /* what the rates are of */
	const char *trouble; /* or null */
	size_t selected;
};

void screen_draw(const struct screen *screen);

size_t screen_page_rows(void);

/* The gauge that this key sorts by, or GAUGES. */
enum gauge screen_gauge_for_key(int key);

#endif
