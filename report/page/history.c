/* The page's data for all that it draws over time. */
#include <stddef.h>

#include "base/alloc.h"
#include "model/history.h"
#include "page/data.h"

enum { USUAL_BANDS = 12 };

static const struct counter {
	const char *name, *unit;
	size_t offset;
	bool cumulative;
} counters[] = {
	{ "Resident set", "bytes", offsetof(struct moment, rss), false },
	{ "CPU time", "ns", offsetof(struct moment, cpu_ns), true },
	{ "Bytes allocated", "bytes", offsetof(struct moment, bytes), true },
	{ "Allocations", "count", offsetof(struct moment, allocations), true },
	{ "Page faults", "count", offsetof(struct moment, faults), true },
	{ "Context switches", "count", offsetof(struct moment, switches), true },
	{ "Mapped by the program", "bytes", offsetof(struct moment, mapped), false },
	{ "Threads", "count", offsetof(struct moment, threads), false },
};

static void write_breakdown(struct stream *stream, const struct profile *profile, enum by by, size_t limit)
{
	struct series *series = series_build(profile, by, limit);
	size_t moments = profile->moments.count;

	stream_open(stream, nullptr, '{');
	stream_word(stream, "name", by_names[by]);
	stream_open(stream, "bands", '[');
	for (size_t band = 0; band < series->bands->rows.count; band++) {
		stream_open(stream, nullptr, '{');
		stream_text(stream, "name", series->bands->rows.items[band].label);
		stream_value(stream, "other", json_boolean(series->bands->rows.items[band].other));
		stream_integers(stream, "values", i, moments, series->values[band * moments + i]);
		stream_close(stream, '}');
	}
	stream_close(stream, ']');
	stream_close(stream, '}');
	series_destroy(series);
}

static void write_heap(struct stream *stream, const struct report *report)
{
	const struct profile *profile = report->profile;
	enum metric level = query_level(&profile->query);

	stream_word(stream, "level", level == METRIC_MAPPED ? "Mapped memory" : "Live heap");
	stream_word(stream, "breakdown", by_names[report->view == VIEW_BREAKDOWN ? profile->query.by : BY_SITE]);
	stream_integer(stream, "peakMoment", profile->peak_moment);
	stream_value(stream, "peakIsCensus", json_boolean(!history_is_true_peak(profile, profile->peak_moment)));
	stream_open(stream, "breakdowns", '[');
	for (enum by by = 0; by < BY_COUNT; by++)
		if (!profile_lacks(profile, level, by))
			write_breakdown(stream, profile, by, report->top ? report->top : USUAL_BANDS);
	stream_close(stream, ']');
}

static uint64_t counter_at(const struct counter *counter, const struct moment *moment)
{
	return *(const uint64_t *)((const char *)moment + counter->offset);
}

static void write_counter(struct stream *stream, const struct profile *profile, const struct counter *counter)
{
	stream_open(stream, nullptr, '{');
	stream_members(stream, json_pack("{ss ss sb}", "name", counter->name, "unit", counter->unit, "cumulative",
					 counter->cumulative));
	stream_integers(stream, "values", i, profile->moments.count, counter_at(counter, &profile->moments.items[i]));
	stream_close(stream, '}');
}

static json_t *mark_object(const struct mark *mark)
{
	return json_pack("{sI ss}", "time", (json_int_t)mark->time_ns, "label", mark->label);
}

void page_write_history(struct stream *stream, const struct report *report)
{
	const struct profile *profile = report->profile;

	stream_open(stream, "history", '{');
	stream_integer(stream, "from", profile->query.has_from ? profile->query.from_ns : 0);
	if (profile->query.has_to)
		stream_integer(stream, "liveAt", profile->live_ns);
	stream_integers(stream, "times", i, profile->moments.count, profile->moments.items[i].time_ns);
	write_heap(stream, report);
	stream_array(stream, "marks", i, profile->marks.count,
		     stream_value(stream, nullptr, mark_object(&profile->marks.items[i])));
	stream_array(stream, "counters", i, COUNT_OF(counters), write_counter(stream, profile, &counters[i]));
	stream_close(stream, '}');
}
