/* CPU time: ticks, brought into line with the kernel's clocks, and the timeline.
 *
 * Note [Real CPU time]
 * A thread's first tick comes at once and weighs a whole period, so short threads' ticks claim more time than there
 * was; and work that keeps step with the kernel's tick is missed. So a thread's ticks are scaled down to its own clock,
 * then all ticks to the process's, and what is still left over goes to SYSTEM. */
#include "base/alloc.h"
#include "base/clock.h"
#include "model/load.h"

static constexpr double MOST_LATENESS = 1.15;

struct clocks {
	double *thread_scale; /* by thread; the last is for rows that have none */
	double scale;
	uint64_t budget_ns; /* the CPU time that ticks could have seen */
};

static size_t clock_of(const struct recording *recording, const struct raw_row *row)
{
	return row->key.thread == NONE ? recording->threads.count : row->key.thread;
}

static double shrink(double claimed, double real)
{
	return claimed > real ? real / claimed : 1;
}

/* A killed process's usage is as old as its last census, and a sandbox may deny it altogether. The threads' clocks
 * are as new as their ticks. */
static void measure_cpu(struct merge *merge, struct clocks *clocks)
{
	const struct raw_header *header = &merge->recording.header;
	const struct raw_usage *inherited = &merge->source->inherited;
	uint64_t threads_ns = 0, unticked_ns = header->census_ns + header->retainers_ns;

	vec_each(thread, &merge->recording.threads) {
		threads_ns += thread->cpu_ns;
		unticked_ns += thread->paused_ns;
	}
	merge->cpu_ns = less(usage_cpu_ns(&header->latest), usage_cpu_ns(inherited));
	if (!merge->cpu_ns || (header->end_kind != RAW_END_EXIT && header->end_kind != RAW_END_EXEC))
		merge->cpu_ns = larger(merge->cpu_ns, threads_ns);
	clocks->budget_ns = less(merge->cpu_ns, unticked_ns);
}

static struct clocks set_clocks(struct merge *merge)
{
	const struct recording *recording = &merge->recording;
	double *scales = xcalloc(recording->threads.count + 1, sizeof(*scales)), claimed = 0, overhead = 0;
	struct clocks clocks = { .thread_scale = scales };

	measure_cpu(merge, &clocks);
	vec_each(row, &recording->rows)
		if (row->key.measure == RAW_TIME)
			scales[clock_of(recording, row)] += (double)row->amount;
	for (size_t i = 0; i < recording->threads.count; i++) {
		const struct raw_thread *thread = &recording->threads.items[i];
		double ticks = scales[i] + (double)thread->overhead_ns;

		scales[i] = shrink(ticks, (double)less(thread->cpu_ns, thread->paused_ns));
		claimed += ticks * scales[i];
		overhead += (double)thread->overhead_ns * scales[i];
	}
	claimed += scales[recording->threads.count];
	scales[recording->threads.count] = 1;
	clocks.scale = shrink(claimed, (double)clocks.budget_ns);
	merge->overhead_ns = whole(overhead * clocks.scale);
	return clocks;
}

static uint64_t row_time(const struct merge *merge, const struct clocks *clocks, const struct raw_row *row)
{
	return whole((double)row->amount * clocks->scale * clocks->thread_scale[clock_of(&merge->recording, row)]);
}

static void charge(struct loader *loader, uint32_t sample, uint64_t ns, uint64_t ticks)
{
	samples_add(loader, sample, METRIC_TIME, ns);
	samples_add(loader, sample, METRIC_TICKS, ticks);
	if (ticks)
		samples_add_variance(loader, sample, METRIC_TIME, (double)ns * (double)ns / (double)ticks);
}

/* Returns the time that the ticks account for. */
static uint64_t merge_rows(struct merge *merge, const struct clocks *clocks, bool charged)
{
	const struct recording *recording = &merge->recording;
	uint64_t seen_ns = 0;

	for (size_t i = 0; i < recording->rows.count; i++) {
		const struct raw_row *row = &recording->rows.items[i];

		if (row->key.measure != RAW_TIME)
			continue;

		uint64_t ns = row_time(merge, clocks, row);

		seen_ns += ns;
		merge->loader->ticks += row->count;
		merge->loader->tick_time_ns += row->amount;
		if (charged)
			charge(merge->loader, merge->row_samples[i], ns, row->count);
	}
	vec_each(row, &merge->allocator_rows)
		merge->gc_ns += row_time(merge, clocks, &recording->rows.items[*row]);
	return seen_ns;
}

static double tick_weight(const struct merge *merge, const struct clocks *clocks, const struct raw_tick *tick)
{
	return tick->weight_us *
	       clocks->thread_scale[clock_of(&merge->recording, &merge->recording.rows.items[tick->row])];
}

/* The timeline may hold only a sample of the ticks, so its weights are scaled to the time of all. */
static void merge_timeline(struct merge *merge, const struct clocks *clocks, uint64_t seen_ns, bool charged)
{
	struct profile *profile = merge->profile;
	double total_us = 0;

	vec_each(tick, &merge->recording.ticks)
		total_us += tick_weight(merge, clocks, tick);
	vec_each(tick, &merge->recording.ticks) {
		uint64_t time_ns = merge->source->start_ns + tick->time_ns;
		uint64_t ns = total_us > 0 ? whole(tick_weight(merge, clocks, tick) * (double)seen_ns / total_us) : 0;
		uint32_t index = merge->row_samples[tick->row];

		if (!query_covers(&profile->query, time_ns))
			continue;
		if (charged)
			charge(merge->loader, index, ns, 1);
		if (profile->query.with_timeline && index != NONE && profile->samples.items[index].thread != NONE) {
			const struct sample *sample = &profile->samples.items[index];

			vec_push(&profile->ticks, (struct tick){ time_ns, ns, sample->stack, sample->thread });
		}
	}
}

static void charge_built_in(struct loader *loader, enum centre_kind kind, uint64_t ns)
{
	uint32_t sample = ns ? samples_built_in(loader, kind, RAW_TIME) : NONE;

	if (sample != NONE || kind != CENTRE_OVERHEAD)
		samples_add(loader, sample, METRIC_TIME, ns);
}

void ticks_merge(struct merge *merge)
{
	const struct query *query = &merge->profile->query;
	const struct raw_header *header = &merge->recording.header;
	bool windowed = query_cuts(query) && merge->profile->run.has_timeline;
	struct clocks clocks = set_clocks(merge);
	uint64_t seen_ns = merge_rows(merge, &clocks, !windowed);
	/* Where the ticks claim all the time, only rounding is left. */
	uint64_t unseen_ns = clocks.scale < 1 ? 0 : less(clocks.budget_ns, seen_ns + merge->overhead_ns);
	uint64_t overhead_ns = merge->overhead_ns + header->census_ns + header->retainers_ns;

	merge_timeline(merge, &clocks, seen_ns, windowed);
	merge->time_ns = seen_ns + unseen_ns;
	merge->profile->run.gc_ns += merge->gc_ns;
	merge->profile->run.unseen_ns += unseen_ns;
	if (!windowed)
		charge_built_in(merge->loader, CENTRE_SYSTEM, unseen_ns);
	if (!windowed && query->all)
		charge_built_in(merge->loader, CENTRE_OVERHEAD, overhead_ns);
	free(clocks.thread_scale);
}

static int compare_ticks(const void *left, const void *right)
{
	const struct tick *a = left, *b = right;

	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->thread, b->thread);
}

/* A late tick stands for several periods, so the mean is never quite the timer's. */
static uint64_t round_period(uint64_t mean_ns, uint64_t asked_ns)
{
	uint64_t step = 1000;

	if ((double)mean_ns <= MOST_LATENESS * (double)asked_ns)
		mean_ns = asked_ns;
	else
		while (mean_ns / step >= 100)
			step *= 10;
	return larger((mean_ns + step / 2) / step * step, step);
}

void ticks_finish(struct loader *loader)
{
	struct run *run = &loader->profile->run;
	uint64_t asked_ns = NS_PER_SECOND / larger(run->rate_hz, 1);

	run->tick_ns = larger(loader->ticks ? loader->tick_time_ns / loader->ticks : asked_ns, 1);
	run->period_ns = round_period(run->tick_ns, asked_ns);
	vec_sort(&loader->profile->ticks, compare_ticks);
}
