/* The top of a report: what ran, how it ended, and its totals. */
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "text/columns.h"
#include "text/sections.h"

enum { TAB = 8, COMMAND_INDENT = 11, ASIDE_INDENT = 10, NARROWEST_COMMAND = 9 };

static void write_command(const struct sheet *sheet, const struct run *run, const char *lead)
{
	const struct process *process = run_main_process(run);
	size_t room = MAX(sheet->report->width - COMMAND_INDENT, NARROWEST_COMMAND + strlen(lead)) - strlen(lead);
	char *command = columns_fit(process->command, room, CUT_END);

	fprintf(sheet->out, "\t   %s%s\n", lead, command);
	free(command);
}

void section_title(const struct sheet *sheet, const char *title)
{
	const struct run *run = &sheet->profile->run;
	const struct profile *base = sheet->report->base;
	char *line = xasprintf("%s %s  (%s)", units_date(run->start_unix_ns).text, title,
			       run->running ? "Running" : "Final");

	fputc('\t', sheet->out);
	columns_wrap(sheet->out, line, TAB, TAB, sheet->report->width);
	free(line);
	fputc('\n', sheet->out);
	if (base)
		write_command(sheet, &base->run, "before: ");
	write_command(sheet, run, base ? "after:  " : "");
}

/* `name = figure unit  (aside)`, with the figures lined up as GHC has them. Frees the aside. */
static void write_total(const struct sheet *sheet, const char *name, const char *figure, const char *unit, char *aside)
{
	const struct profile *profile = sheet->profile;
	size_t peak = strlen(units_count((double)profile->run.peak).text) + profile->estimated[METRIC_PEAK];
	int widest = (int)MAX(strlen(units_count((double)profile->run.bytes).text), peak);
	char *line = xasprintf("%-11s = %*s %-5s  (%s)", name, MAX(widest, 11), figure, unit, aside);

	fputc('\t', sheet->out);
	columns_wrap(sheet->out, line, TAB, ASIDE_INDENT, sheet->report->width);
	free(line);
	free(aside);
}

static struct figure seconds_of(double ns)
{
	struct figure seconds;

	snprintf(seconds.text, sizeof(seconds.text), "%.*f", ns < 1e8 ? 3 : 2, ns / 1e9);
	return seconds;
}

static struct figure total_of(const struct sheet *sheet, enum metric metric, struct figure (*unit)(double))
{
	return units_rough(profile_estimates_total(sheet->profile, metric), (double)sheet->profile->total[metric],
			   unit);
}

static void write_metric(const struct sheet *sheet, const char *name, enum metric metric, char *aside)
{
	bool of_time = metric_specs[metric].unit == UNIT_NS;

	write_total(sheet, name, total_of(sheet, metric, of_time ? seconds_of : units_count).text,
		    of_time ? "secs" : "bytes", aside);
}

static char *counted(const struct sheet *sheet, enum metric metric, const char *noun)
{
	return xasprintf("%s %s%s", total_of(sheet, metric, units_count).text, noun,
			 units_plural((double)sheet->profile->total[metric]));
}

static void write_time(const struct sheet *sheet)
{
	const struct profile *profile = sheet->profile;
	double threads = (double)profile->run.threads_created;
	char *ticks = counted(sheet, METRIC_TICKS, "tick");

	write_metric(sheet, "total time", METRIC_TIME,
		     xasprintf("%s @ %.0f us, %s thread%s", ticks, (double)profile->run.period_ns / 1e3,
			       units_count(threads).text, units_plural(threads)));
	free(ticks);
}

static char *moment_of_level(const struct profile *profile)
{
	if (profile->query.has_from)
		return xasprintf("gained from %s to %s", units_time((double)profile->live_from_ns).text,
				 units_time((double)profile->live_ns).text);
	if (profile->query.has_to)
		return xasprintf("at %s", units_time((double)profile->live_ns).text);
	return xstrdup(profile->run.running ? "now" : "at the end");
}

static void write_heap(const struct sheet *sheet)
{
	const struct profile *profile = sheet->profile;
	const struct run *run = &profile->run;

	write_metric(sheet, "total alloc", METRIC_BYTES, counted(sheet, METRIC_ALLOCS, "allocation"));
	write_metric(sheet, "peak heap", METRIC_PEAK,
		     run->peak == run->largest_peak ? xasprintf("at %s", units_time((double)run->peak_time_ns).text)
						    : xasprintf("summed; %s in one process",
								units_rough(profile->estimated[METRIC_PEAK],
									    (double)run->largest_peak, units_bytes)
									.text));
	write_metric(sheet, "live heap", METRIC_LIVE, moment_of_level(profile));
	if (run->has_retainers && !profile_lacks(profile, METRIC_LOST, BY_STACK))
		write_metric(sheet, "lost", METRIC_LOST, counted(sheet, METRIC_LOST_BLOCKS, "block"));
}

void section_totals(const struct sheet *sheet)
{
	const struct profile *profile = sheet->profile;
	const struct run *run = &profile->run;

	fputc('\n', sheet->out);
	write_time(sheet);
	if (!profile_lacks(profile, METRIC_BYTES, BY_STACK))
		write_heap(sheet);
	if (sheet->metric == METRIC_MAPPED)
		write_metric(sheet, "mapped", METRIC_MAPPED, moment_of_level(profile));
	if (run->has_waits)
		write_metric(sheet, "blocked", METRIC_WAIT, counted(sheet, METRIC_WAIT_CALLS, "call"));
	if (sheet->metric == METRIC_SENT || sheet->metric == METRIC_RECEIVED) {
		write_metric(sheet, "sent", METRIC_SENT, counted(sheet, METRIC_SENT_MESSAGES, "message"));
		write_metric(sheet, "received", METRIC_RECEIVED, counted(sheet, METRIC_RECEIVED_MESSAGES, "message"));
	}
	write_total(sheet, "elapsed", seconds_of((double)run->elapsed_ns).text, "secs",
		    xstrdup(run_main_process(run)->ending_text));
}
