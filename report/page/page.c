#include "page/page.h"

#include "page/data.h"

#define INCLUDED(file) ".incbin \"report/page/" file "\"\n"
#define EMBED(name, contents)                                                                                          \
	extern const char(name)[];                                                                                     \
	__asm__(".pushsection .rodata\n.globl " #name "\n" #name ":\n" contents ".byte 0\n.popsection")

EMBED(page_style, INCLUDED("page.css"));
EMBED(page_body, INCLUDED("page.html"));
// clang-format off
EMBED(page_scripts,
      INCLUDED("dom.js") INCLUDED("units.js") INCLUDED("colours.js")
      INCLUDED("tree.js") INCLUDED("boxes.js") INCLUDED("flame.js") INCLUDED("table.js")
      INCLUDED("charts.js") INCLUDED("strips.js") INCLUDED("summary.js") INCLUDED("main.js"));
// clang-format on

#ifdef DYGRAPHS
EMBED(page_chart_library, ".incbin \"" DYGRAPHS "\"\n");
#else
EMBED(page_chart_library, "");
#endif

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
	struct comparison *comparison = report->base ? comparison_build(report->base, report->profile) : NULL;

	stream_open(stream, NULL, '{');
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

bool page_write(FILE *out, const struct report *report, struct error *err __attribute__((unused)))
{
	fprintf(out, "%s<style>\n%s</style>\n%s", head, page_style, page_body);
	fputs("<script id=\"data\" type=\"application/json\">", out);
	write_data(out, report);
	fprintf(out, "</script>\n<script>\n%s\n</script>\n<script>\n%s</script>\n</html>\n", page_chart_library,
		page_scripts);
	return true;
}
