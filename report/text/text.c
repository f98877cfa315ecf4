/* Which sections make up each view. */
#include "text/text.h"

#include "text/sections.h"

static void write_costs(const struct sheet *sheet)
{
	struct flat *flat = flat_build(sheet->profile, FLAT_CENTRES, sheet->shown | METRIC_BIT(METRIC_ENTRIES));

	section_flat(sheet, flat, FLAT_CENTRES);
	section_ranks(sheet, flat);
	section_regions(sheet, flat);
	flat_destroy(flat);
	section_calls(sheet);
}

static void write_flat(const struct sheet *sheet, enum flat_key key)
{
	struct flat *flat = flat_build(sheet->profile, key, sheet->shown);

	if (sheet->report->view == VIEW_SOURCE)
		section_source(sheet, flat);
	else
		section_flat(sheet, flat, key);
	flat_destroy(flat);
}

static void write_breakdown(const struct sheet *sheet)
{
	enum by by = sheet->profile->query.by;

	if (by == BY_MODULE)
		write_flat(sheet, FLAT_MODULES);
	else
		section_bands(sheet);
	if (by == BY_AGE && sheet->metric == METRIC_BYTES)
		section_ages(sheet);
	if (by == BY_RETAINER)
		section_retainers(sheet);
}

static void write_view(const struct sheet *sheet)
{
	enum view view = sheet->report->view;
	bool window = sheet->profile->query.has_from && (view == VIEW_COSTS || view == VIEW_BREAKDOWN);

	if (view == VIEW_GROWTH || (window && sheet->metric != METRIC_TIME))
		section_growth(sheet);
	else if (sheet_weight(sheet, sheet->profile->total) <= 0)
		sheet_paragraph(sheet, "Nothing to show: the total is zero.");
	else if (view == VIEW_BREAKDOWN)
		write_breakdown(sheet);
	else if (view == VIEW_CALLERS)
		section_callers(sheet);
	else if (view == VIEW_LINES || view == VIEW_SOURCE)
		write_flat(sheet, FLAT_LINES);
	else
		write_costs(sheet);
	if (window && sheet->metric == METRIC_TIME && !sheet->report->metric_given)
		section_growth(sheet);
}

static bool check_function(const struct report *report, struct error *err)
{
	bool found = false;

	if (centre_name_is_allocator(report->function) &&
	    (!report->metric_given || report->profile->query.metric != METRIC_TIME))
		return error_set(err,
				 "allocation is charged to the callers of %s, which --callers alone shows; add "
				 "--metric=time for the time in it",
				 report->function);
	vec_each(centre, &report->profile->centres) {
		if (centre_matches(centre, report->function) && (centre->file || report->view != VIEW_SOURCE))
			return true;
		found |= centre_matches(centre, report->function);
	}
	if (found)
		return error_set(err,
				 "no source lines are known for %s: build it with -g, or install its debug symbols",
				 report->function);

	const char *similar = profile_resembling(report->profile, report->function);

	if (similar)
		return error_set(err, "the profile has no function %s; did you mean %s?", report->function, similar);
	return error_set(err, "the profile has no function %s", report->function);
}

bool text_write(FILE *out, const struct report *report, struct error *err)
{
	struct sheet sheet = sheet_of(out, report);
	bool of_level = sheet.metric == METRIC_LIVE || sheet.metric == METRIC_PEAK || sheet.metric == METRIC_MAPPED;

	if (report->function && !check_function(report, err))
		return false;
	if (report->base) {
		section_title(&sheet, "Comparison of Profiles");
		section_warnings(&sheet);
		section_changes(&sheet);
		return true;
	}
	section_title(&sheet, "Time and Allocation Profiling Report");
	section_totals(&sheet);
	section_warnings(&sheet);
	if (report->view == VIEW_COSTS)
		section_processes(&sheet);
	write_view(&sheet);
	if (of_level && report->view == VIEW_COSTS && !query_cuts(&sheet.profile->query))
		section_rss(&sheet);
	section_notes(&sheet);
	return true;
}
