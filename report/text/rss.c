/* What the resident set is made of. */
#include "base/alloc.h"
#include "text/sections.h"

enum { NOTABLE_BYTES = 4000000 };

void section_rss(const struct sheet *sheet)
{
	const struct rss_split *rss = &sheet->profile->run.rss;
	const struct {
		const char *name;
		uint64_t bytes;
		bool follows_heap;
	} parts[] = {
		{ "live heap", rss->heap, true },
		{ "allocator slack", rss->slack, true },
		{ "mapped by the program", rss->mapped, false },
		{ "files and shared memory", rss->files, false },
		{ "the profiler's own", rss->profiler, false },
		{ "the rest (stacks, globals, freed heap)", rss->rest, false },
		{ "total", rss->total, false },
	};
	struct table table = {};
	char *title = xasprintf("RESIDENT SET, at %s", units_time((double)rss->time_ns).text);

	table_column(&table, title, COLUMN_NAME);
	table_column(&table, "bytes", COLUMN_NUMBER);
	table_column(&table, "%", COLUMN_NUMBER);
	for (size_t i = 0; rss->total && i < COUNT_OF(parts); i++) {
		table_text(&table, parts[i].name);
		table_text(&table, units_rough(parts[i].follows_heap && sheet->profile->estimated[METRIC_LIVE],
					       (double)parts[i].bytes, units_bytes)
					   .text);
		table_text(&table, units_percent((double)parts[i].bytes, (double)rss->total).text);
	}
	sheet_table(sheet, &table);
	free(title);
}

void section_rss_advice(const struct sheet *sheet)
{
	const struct profile *profile = sheet->profile;
	const struct rss_split *rss = &profile->run.rss;
	double seconds = (double)rss->time_ns / 1e9 + 0.0005;

	if (sheet->metric >= METRIC_WAIT || sheet->metric == METRIC_LOST || rss->mapped < NOTABLE_BYTES)
		return;
	if (sheet->metric != METRIC_MAPPED && rss->mapped > rss->heap && rss->mapped > rss->total / 4)
		sheet_say(sheet,
			  "The heap explains only %s of %s resident; the program mapped %s itself. See --metric=mapped "
			  "--at=%.3f.",
			  units_rough(profile->estimated[METRIC_LIVE], (double)rss->heap, units_bytes).text,
			  units_bytes((double)rss->total).text, units_bytes((double)rss->mapped).text, seconds);
	if (sheet->metric == METRIC_MAPPED && !query_cuts(&profile->query) &&
	    profile->total[METRIC_MAPPED] < rss->mapped / 2)
		sheet_say(sheet, "More was mapped earlier: see --at=%.3f.", seconds);
}
