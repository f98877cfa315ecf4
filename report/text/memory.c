/* Who holds the heap, and what else the resident set is made of. */
#include "base/alloc.h"
#include "model/retainers.h"
#include "text/sections.h"

enum { USUAL_RETAINER_ROWS = 40, NOTABLE_BYTES = 4000000 };

static size_t add_retainers(const struct sheet *sheet, struct table *table, const struct retainers *retainers,
			    double least)
{
	size_t rows = 0;

	for (size_t i = 0; i < retainers->nodes.count;) {
		const struct retainer *node = &retainers->nodes.items[i];

		if ((double)node->retained_bytes < least ||
		    (sheet->metric == METRIC_LOST && !node->depth && !node->lost)) {
			i = node->end;
			continue;
		}
		i++;
		rows++;
		if (!table)
			continue;
		table_text(table, node->label);
		table_indent(table, node->depth);
		table_text(table, node->depth ? units_bytes((double)node->bytes).text : "");
		table_text(table, node->depth ? units_count((double)node->blocks).text : "");
		table_text(table, units_bytes((double)node->retained_bytes).text);
		table_text(table, units_count((double)node->retained_blocks).text);
	}
	return rows;
}

void section_retainers(const struct sheet *sheet)
{
	static const char own[] = "own", retained[] = "retained";
	struct retainers *retainers = retainers_build(sheet->profile);
	double total = (double)sheet->profile->total[sheet->metric], least = total * sheet_threshold(sheet, 0.005);
	struct table table = { 0 };

	while (add_retainers(sheet, NULL, retainers, least) > sheet_limit(sheet, USUAL_RETAINER_ROWS))
		least = least * 1.25 + 1;
	table_column(&table, "RETAINER, and the sites of what it points to", COLUMN_NAME);
	table_grouped_column(&table, "bytes", own);
	table_grouped_column(&table, "blocks", own);
	table_grouped_column(&table, "bytes", retained);
	table_grouped_column(&table, "blocks", retained);

	size_t rows = add_retainers(sheet, &table, retainers, least);

	sheet_table(sheet, &table);
	if (rows < add_retainers(sheet, NULL, retainers, 0))
		sheet_say(sheet, "(what retains under %s is left out; --threshold=N shows more)",
			  units_bytes(least).text);
	retainers_destroy(retainers);
}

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
	struct table table = { 0 };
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
