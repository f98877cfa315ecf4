/* What a reader must know to trust a report: what is missing, what is estimated, what was folded or filtered out. */
#include <string.h>

#include "base/alloc.h"
#include "text/sections.h"

enum { WRAPPERS_NAMED = 6 };

void section_warnings(const struct sheet *sheet)
{
	if (sheet->profile->warnings.count)
		fputc('\n', sheet->out);
	vec_each(warning, &sheet->profile->warnings)
		sheet_say(sheet, "Warning: %s", *warning);
}

static void note_error(const struct sheet *sheet, enum metric metric, const char *basis, const char *remedy)
{
	const struct profile *profile = sheet->profile;
	double total = (double)profile->total[metric];

	sheet_say(sheet, "%s: 50%% means 50 +/-%s and 5%% means 5 +/-%s, 19 times in 20.%s", basis,
		  units_percent((double)profile_typical_error(profile, metric, 0.5), total).text,
		  units_percent((double)profile_typical_error(profile, metric, 0.05), total).text, remedy);
}

static void note_estimates(const struct sheet *sheet)
{
	const struct profile *profile = sheet->profile;
	enum metric heap_metric = sheet->metric == METRIC_TIME ? METRIC_BYTES : sheet->metric;

	if (sheet_weight(sheet, profile->total) <= 0)
		return;
	if (sheet->metric == METRIC_TIME && profile->total[METRIC_TICKS] < FEWEST_TICKS)
		sheet_say(sheet, "Time rests on %s tick%s, too few to say where it went; profile a longer run.",
			  units_count((double)profile->total[METRIC_TICKS]).text,
			  units_plural((double)profile->total[METRIC_TICKS]));
	else if (sheet->metric == METRIC_TIME)
		note_error(sheet, METRIC_TIME, "Time is sampled", "");
	if (!(sheet->shown & METRIC_BIT(heap_metric)) || !metric_specs[heap_metric].of_allocation ||
	    !profile->total[heap_metric])
		return;
	if (profile_typical_error(profile, heap_metric, 0.5))
		note_error(sheet, heap_metric, "Allocation is sampled (~)", " See profrun --exact.");
	else if (profile->estimated[heap_metric])
		sheet_say(sheet, "Allocation is sampled (~). See profrun --exact.");
	else
		sheet_say(sheet, "These allocation figures are exact.");
}

static void note_heap(const struct sheet *sheet)
{
	const struct run *run = &sheet->profile->run;

	if (sheet->metric == METRIC_PEAK && run->peak_slack)
		sheet_say(sheet, "Several threads ran, so the true peak may differ by up to %s.",
			  units_bytes((double)run->peak_slack).text);
	if (sheet->metric == METRIC_LIVE && !run->has_retainers && !run->running &&
	    !query_cuts(&sheet->profile->query) && sheet->report->view != VIEW_GROWTH)
		sheet_say(sheet,
			  "Live blocks may well be in use. To find what holds them, record with profrun --retainers.");
	if (sheet->metric != METRIC_LOST && sheet->profile->total[METRIC_LOST])
		sheet_say(sheet, "--metric=lost shows where the lost blocks were allocated.");
	if (sheet->profile->query.by == BY_TYPE && (sheet->metric == METRIC_BYTES || sheet->metric == METRIC_ALLOCS))
		sheet_say(sheet, "Classes are read from live objects, so --metric=peak and --metric=live name more.");
	if (sheet->metric == METRIC_WAIT)
		sheet_say(sheet, "Waits are summed over threads; --thread=main leaves out idle helpers. Those that "
				 "bypass libc's functions are not seen: see libprof(7).");
}

static void note_window(const struct sheet *sheet)
{
	const struct query *query = &sheet->profile->query;

	if (sheet->metric == METRIC_TIME && query_cuts(query))
		sheet_say(sheet, "--from and --to cut time and the live heap; the other totals are of the whole run.");
}

static void note_allocator_time(const struct sheet *sheet)
{
	const struct profile *profile = sheet->profile;
	const struct run *run = &profile->run;
	double time = (double)(profile->total[METRIC_TIME] + profile->left_out[METRIC_TIME]);

	if (sheet->metric != METRIC_TIME || query_cuts(&profile->query) || profile->total[METRIC_TICKS] < FEWEST_TICKS)
		return;
	if ((double)run->gc_ns >= 0.05 * time)
		sheet_say(sheet, "The allocator (GC) took %s%% of the time; --by=age finds what to avoid.",
			  units_percent((double)run->gc_ns, time).text);
	if ((double)run->unseen_ns >= 0.05 * time)
		sheet_say(sheet, "SYSTEM has %s of CPU time that no tick saw, as in short bursts of work.",
			  units_time((double)run->unseen_ns).text);
}

static void note_filters(const struct sheet *sheet)
{
	const struct profile *profile = sheet->profile;

	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++)
		if (sheet->ranking & METRIC_BIT(metric) && profile->left_out[metric])
			sheet_say(sheet, "The filters left out %s, or %s%%, of the %s.",
				  units_cost(metric, (double)profile->left_out[metric]).text,
				  units_percent((double)profile->left_out[metric],
						(double)(profile->left_out[metric] + profile->total[metric]))
					  .text,
				  metric_specs[metric].help);
}

struct wrapper {
	const char *name;
	uint64_t bytes;
};

static int by_falling_bytes(const void *a, const void *b)
{
	return COMPARE(((const struct wrapper *)b)->bytes, ((const struct wrapper *)a)->bytes);
}

/* Only the outermost wrapper of each stack is named: it is the one that the program's own code calls. */
static size_t find_wrappers(const struct profile *profile, enum metric metric, struct wrapper *by_centre)
{
	size_t count = 0;

	for (size_t i = 0; i < profile->samples.count; i++) {
		const struct sample *sample = &profile->samples.items[i];
		uint32_t stack = sample->stack;

		if (stack == sample->site || !profile->cost[metric][i] || stack_centre(profile, sample->site)->standard)
			continue;
		while (profile->stacks.items[stack].parent != sample->site)
			stack = profile->stacks.items[stack].parent;

		struct wrapper *wrapper = &by_centre[stack_frame(profile, stack)->centre];

		count += !wrapper->name;
		wrapper->name = stack_centre(profile, stack)->name;
		wrapper->bytes += profile->cost[metric][i];
	}
	qsort(by_centre, profile->centres.count, sizeof(*by_centre), by_falling_bytes);
	return count;
}

static void note_wrappers(const struct sheet *sheet)
{
	enum metric metric = sheet->metric == METRIC_TIME ? METRIC_BYTES : sheet->metric;

	if (!(sheet->shown & METRIC_BIT(metric)) || sheet->profile->query.by > BY_MODULE)
		return;

	struct wrapper *wrappers = xcalloc(sheet->profile->centres.count, sizeof(*wrappers));
	size_t count = find_wrappers(sheet->profile, metric, wrappers), length;
	size_t named = count <= WRAPPERS_NAMED || sheet->profile->query.all ? count : WRAPPERS_NAMED;
	char *names;
	FILE *list = open_memstream(&names, &length);

	for (size_t i = 0; i < named; i++)
		fprintf(list, "%s%s", i ? ", " : "", wrappers[i].name);
	if (named < count)
		fprintf(list, " and %zu more", count - named);
	fclose(list);
	if (count)
		sheet_say(sheet, "%s wrappers folded into their callers (see --wrappers): %s.",
			  metric_specs[metric].of_allocation ? "Allocator" : "Library", names);
	free(names);
	free(wrappers);
}

void section_notes(const struct sheet *sheet)
{
	fputc('\n', sheet->out);
	note_filters(sheet);
	note_estimates(sheet);
	note_heap(sheet);
	note_wrappers(sheet);
	if (sheet->report->view == VIEW_COSTS)
		note_window(sheet);
	note_allocator_time(sheet);
	section_rss_advice(sheet);
	vec_each(note, &sheet->profile->notes)
		sheet_say(sheet, "Note: %s", *note);
}
