#include "page/page.h"

#include "page/data.h"

static const char style[] = {
#embed "page.css" suffix(, 0)
};

static const char body[] = {
#embed "page.html" suffix(, 0)
};

static const char scripts[] = {
#embed "dom.js" suffix(, )
#embed "units.js" suffix(, )
#embed "colours.js" suffix(, )
#embed "tree.js" suffix(, )
#embed "boxes.js" suffix(, )
#embed "flame.js" suffix(, )
#embed "table.js" suffix(, )
#embed "charts.js" suffix(, )
#embed "strips.js" suffix(, )
#embed "summary.js" suffix(, )
#embed "main.js" suffix(, )
	0
};

static const char chart_library[] = {
#ifdef DYGRAPHS
#embed DYGRAPHS suffix(, )
#endif
	0
};

static const char head[] = "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
			   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
			   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
			   "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
			   "<title>Profile</title>\n";

static void write_run(struct stream *stream, const char *key, const struct profile *profile)
{
	const struct run *run = &profile->run;
	const struct process *process = run_main_process(&profile->run);

	stream_open(stream, key, '{');
	stream_text(stream, "program", process->program);
	stream_text(stream, "command", process->command);
	stream_text(stream, "ending", process->ending_text);
	stream_value(stream, "running", json_boolean(run->running));
	stream_integer(stream, "startMs", run->start_unix_ns / 1000000);
	stream_integer(stream, "elapsedNs", run->elapsed_ns);
	stream_integer(stream, "tickNs", run->period_ns);
	stream_integer(stream, "processes", run->processes.count);
	stream_integer(stream, "threads", run->threads_created);
	stream_integer(stream, "maxRss", run->max_rss);
	stream_texts(stream, "warnings", i, profile->warnings.count, profile->warnings.items[i]);
	stream_texts(stream, "notes", i, profile->notes.count, profile->notes.items[i]);
	stream_close(stream, '}');
}

static void write_data(FILE *out, const struct report *report)
{
	struct stream *stream = &(struct stream){ .out = out, .in_html = true };
	struct comparison *comparison = report->base ? comparison_build(report->base, report->profile) : nullptr;

	stream_open(stream, nullptr, '{');
	write_run(stream, "run", report->profile);
	if (report->base)
		write_run(stream, "base", report->base);
	page_write_costs(stream, report->profile, comparison);
	page_write_history(stream, report);
	if (report->profile->ticks.count)
		page_write_timeline(stream, report->profile, comparison);
	stream_close(stream, '}');
	comparison_destroy(comparison);
}

bool page_write(FILE *out, const struct report *report, struct error *)
{
	fprintf(out, "%s<style>\n%s</style>\n%s", head, style, body);
	fputs("<script id=\"data\" type=\"application/json\">", out);
	write_data(out, report);
	fprintf(out, "</script>\n<script>\n%s\n</script>\n<script>\n%s</script>\n</html>\n", chart_library, scripts);
	return true;
}
