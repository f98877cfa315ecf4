/* The page's data for a strip of each busy thread's CPU use. */
#include "base/alloc.h"
#include "page/data.h"

enum { MOST_STRIPS = 64, MOST_SLICES = 600, TICKS_IN_SLICE = 2 };

/* What one thread did in one slice of time. */
struct slice {
	uint64_t busy_ns, most_ns;
	uint32_t centre; /* the one that ran for most_ns */
};

struct strips {
	uint64_t from_ns, slice_ns;
	size_t slice_count, count;
	uint32_t *threads;    /* the first `count` of them have a strip */
	struct slice *slices; /* slices[strip * slice_count + slice] */
};

static int compare_cpu(const void *left, const void *right, void *context)
{
	const uint64_t *cpu_ns = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return cpu_ns[a] != cpu_ns[b] ? COMPARE(cpu_ns[b], cpu_ns[a]) : COMPARE(a, b);
}

/* Returns how many threads have ticks. */
static size_t order_threads(const struct profile *profile, uint32_t *threads)
{
	uint64_t *cpu_ns = xcalloc(profile->run.threads.count, sizeof *cpu_ns);
	size_t count = 0;

	vec_each(tick, &profile->ticks)
		if (tick->thread != NONE)
			cpu_ns[tick->thread] += tick->weight_ns;
	for (uint32_t thread = 0; thread < profile->run.threads.count; thread++)
		if (cpu_ns[thread])
			threads[count++] = thread;
	qsort_r(threads, count, sizeof *threads, compare_cpu, cpu_ns);
	free(cpu_ns);
	return count;
}

static void fill_slices(struct strips *strips, const struct profile *profile)
{
	struct map strip_of = {}, tallies = {};
	uint64_t *tally_ns = xcalloc(profile->ticks.count, sizeof *tally_ns); /* of one centre in one slice */

	for (uint32_t strip = 0; strip < strips->count; strip++)
		map_set(&strip_of, strips->threads[strip], strip);
	vec_each(tick, &profile->ticks) {
		uint32_t strip = map_get(&strip_of, tick->thread), centre = stack_frame(profile, tick->stack)->centre;

		if (strip == NONE)
			continue;

		uint32_t index = strip * strips->slice_count + (tick->time_ns - strips->from_ns) / strips->slice_ns;
		uint32_t tally = map_intern(&tallies, map_pair(index, centre), tallies.count);
		struct slice *slice = &strips->slices[index];

		tally_ns[tally] += tick->weight_ns;
		slice->busy_ns += tick->weight_ns;
		if (tally_ns[tally] > slice->most_ns)
			*slice = (struct slice){ slice->busy_ns, tally_ns[tally], centre };
	}
	map_free(&strip_of);
	map_free(&tallies);
	free(tally_ns);
}

/* A slice holds a whole number of ticks, or a busy thread would seem to stutter. */
static void choose_slices(struct strips *strips, const struct profile *profile)
{
	uint64_t span_ns = vec_last(&profile->ticks)->time_ns - profile->ticks.items[0].time_ns;
	uint64_t step_ns = TICKS_IN_SLICE * profile->run.tick_ns;

	strips->from_ns = profile->ticks.items[0].time_ns;
	strips->slice_ns = (span_ns / MOST_SLICES / step_ns + 1) * step_ns;
	strips->slice_count = span_ns / strips->slice_ns + 1;
}

void page_write_timeline(struct stream *stream, const struct profile *profile, const struct comparison *comparison)
{
	struct strips strips = { .threads = xcalloc(profile->run.threads.count, sizeof *strips.threads) };
	size_t running = order_threads(profile, strips.threads);

	strips.count = running < MOST_STRIPS ? running : MOST_STRIPS;
	choose_slices(&strips, profile);
	strips.slices = xcalloc(strips.count * strips.slice_count, sizeof *strips.slices);
	fill_slices(&strips, profile);
	stream_open(stream, "timeline", '{');
	stream_integer(stream, "from", strips.from_ns);
	stream_integer(stream, "slice", strips.slice_ns);
	stream_integer(stream, "threads", running);
	stream_open(stream, "strips", '[');
	for (size_t strip = 0; strip < strips.count; strip++) {
		const struct slice *slices = &strips.slices[strip * strips.slice_count];

		stream_open(stream, nullptr, '{');
		stream_text(stream, "name", profile->run.threads.items[strips.threads[strip]].label);
		stream_integers(stream, "busy", i, strips.slice_count,
				(100 * slices[i].busy_ns + strips.slice_ns - 1) / strips.slice_ns);
		stream_integers(stream, "centre", i, strips.slice_count,
				comparison ? comparison->after_rows[slices[i].centre] : slices[i].centre);
		stream_close(stream, '}');
	}
	stream_close(stream, ']');
	stream_close(stream, '}');
	free(strips.slices);
	free(strips.threads);
}
