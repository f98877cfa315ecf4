/* The totals of the run: CPU time by phase, the heap, threads, and what the kernel counted. */
#include "base/alloc.h"
#include "model/load.h"

const char *const phase_names[PHASE_COUNT] = { "INIT", "MUT", "GC", "PROF", "CENSUS", "RP", "EXIT" };

static void add_usage(struct run *run, const struct raw_usage *usage, const struct raw_usage *inherited,
		      uint64_t cpu_ns)
{
	uint64_t system_ns = smaller(less(usage->system_ns, inherited->system_ns), cpu_ns);

	run->system_ns += system_ns;
	run->user_ns += cpu_ns - system_ns;
	run->minor_faults += less(usage->minor_faults, inherited->minor_faults);
	run->major_faults += less(usage->major_faults, inherited->major_faults);
	run->voluntary_switches += less(usage->voluntary_switches, inherited->voluntary_switches);
	run->involuntary_switches += less(usage->involuntary_switches, inherited->involuntary_switches);
}

/* MUT is what the other phases leave. Those inside the run have no elapsed time of their own, and get their share. */
static void add_phases(struct merge *merge)
{
	static const enum phase order[] = { PHASE_INIT,	    PHASE_RETAINERS, PHASE_CENSUS, PHASE_EXIT,
					    PHASE_PROFILER, PHASE_GC,	     PHASE_MUT };
	const struct raw_header *header = &merge->recording.header;
	uint64_t cpu_left = merge->cpu_ns, elapsed_left = merge->source->end_ns - merge->source->start_ns;
	double pace = cpu_left > elapsed_left ? (double)elapsed_left / (double)cpu_left : 1;
	bool exited = header->at_exit.time_ns;
	const uint64_t cpu[PHASE_COUNT] = {
		[PHASE_INIT] = less(usage_cpu_ns(&header->at_main), usage_cpu_ns(&merge->source->inherited)),
		[PHASE_MUT] = UINT64_MAX,
		[PHASE_GC] = merge->gc_ns,
		[PHASE_PROFILER] = merge->overhead_ns,
		[PHASE_CENSUS] = header->census_ns,
		[PHASE_RETAINERS] = header->retainers_ns,
		[PHASE_EXIT] = exited ? less(usage_cpu_ns(&header->latest),
					     usage_cpu_ns(&header->at_exit) + header->retainers_ns)
				      : 0,
	};
	const uint64_t elapsed[PHASE_COUNT] = {
		[PHASE_INIT] = header->at_main.time_ns,
		[PHASE_MUT] = UINT64_MAX,
		[PHASE_GC] = whole((double)merge->gc_ns * pace),
		[PHASE_PROFILER] = whole((double)merge->overhead_ns * pace),
		[PHASE_CENSUS] = whole((double)header->census_ns * pace),
		[PHASE_RETAINERS] = header->retainers_ns,
		[PHASE_EXIT] =
			exited ? less(header->latest.time_ns, header->at_exit.time_ns + header->retainers_ns) : 0,
	};

	for (size_t i = 0; i < COUNT_OF(order); i++) {
		merge->profile->run.phases[order[i]].cpu_ns += smaller(cpu[order[i]], cpu_left);
		merge->profile->run.phases[order[i]].elapsed_ns += smaller(elapsed[order[i]], elapsed_left);
		cpu_left = less(cpu_left, cpu[order[i]]);
		elapsed_left = less(elapsed_left, elapsed[order[i]]);
	}
}

static void add_censuses(struct merge *merge)
{
	struct run *run = &merge->profile->run;
	uint64_t time_ns = 0, heap = 0, end_ns = merge->source->end_ns - merge->source->start_ns;

	vec_each(census, &merge->recording.censuses) {
		merge->loader->heap_area +=
			((double)heap + (double)census->heap) / 2 * (double)(census->usage.time_ns - time_ns);
		time_ns = census->usage.time_ns;
		heap = census->heap;
		run->max_slop = larger(run->max_slop, less(census->heap_usable, census->heap));
	}
	merge->loader->heap_area += ((double)heap + (double)merge->live) / 2 * (double)less(end_ns, time_ns);
	run->censuses += merge->recording.censuses.count - merge->idle.count;
	run->census_pauses += merge->recording.header.census_pauses;
	run->longest_census_ns = larger(run->longest_census_ns, merge->recording.header.longest_census_ns);
}

static void add_heap(struct merge *merge)
{
	struct run *run = &merge->profile->run;

	run->bytes += merge->bytes;
	run->allocations += merge->allocations;
	run->freed_bytes += less(merge->bytes, merge->live);
	run->freed_blocks += less(merge->allocations, merge->live_blocks);
	run->peak += merge->peak;
	run->mapped_peak += whole((double)merge->recording.header.mapped.peak);
	if (merge->recording.header.flags & RAW_THREADED)
		run->peak_slack += merge->recording.header.peak_slack;
	if (merge->peak > run->largest_peak) {
		run->largest_peak = merge->peak;
		run->peak_time_ns = merge->peak_time_ns;
	}
}

static void add_threads(struct merge *merge)
{
	const struct raw_header *header = &merge->recording.header;
	struct loader *loader = merge->loader;
	struct run *run = &merge->profile->run;
	uint64_t elapsed_ns = merge->source->end_ns - merge->source->start_ns, busiest_ns = 0;

	vec_each(thread, &merge->recording.threads) {
		run->failed_allocations += thread->failed_allocations;
		run->deepest_stack = larger(run->deepest_stack, thread->deepest_stack);
		busiest_ns = larger(busiest_ns, thread->cpu_ns / larger(thread->threads, 1));
		loader->threads_cpu_ns += thread->cpu_ns;
		loader->working_threads += thread->threads;
	}
	loader->busiest_thread_ns = larger(loader->busiest_thread_ns, busiest_ns);
	run->threads_created += header->threads_created;
	loader->thread_life_ns +=
		header->thread_life_ns + header->threads_alive * less(elapsed_ns, header->threads_changed_ns);
	loader->busy_ns +=
		smaller(header->flags & RAW_THREADED ? smaller(larger(header->busy_ns, busiest_ns), merge->cpu_ns)
						     : merge->cpu_ns,
			elapsed_ns);
}

void statistics_merge(struct merge *merge)
{
	const struct raw_header *header = &merge->recording.header;
	struct run *run = &merge->profile->run;

	if (!run->processes.count) {
		run->start_unix_ns = header->start_unix_ns - merge->source->start_ns;
		run->rate_hz = header->rate_hz;
	}
	merge->loader->flags |= header->flags;
	for (size_t i = 0; i < RAW_LOSS_KINDS; i++)
		merge->loader->losses[i] += header->losses[i];
	if (header->full_errno)
		merge->loader->full_errno = (int)header->full_errno;
	add_usage(run, &header->latest, &merge->source->inherited, merge->cpu_ns);
	add_phases(merge);
	add_censuses(merge);
	add_heap(merge);
	add_threads(merge);
}

void statistics_finish(struct loader *loader)
{
	struct run *run = &loader->profile->run;
	double elapsed = (double)larger(loader->end_ns - loader->start_ns, 1),
	       busiest = (double)loader->busiest_thread_ns;

	run->was_paused = loader->flags & RAW_WAS_PAUSED;
	run->has_waits = loader->flags & RAW_WAITS;
	run->has_retainers = loader->flags & RAW_MARKED;
	run->most_threads_alive = threads_most_alive(run);
	run->elapsed_ns = loader->end_ns - loader->start_ns;
	run->mean_residency = whole(loader->heap_area / elapsed);
	run->mean_threads_alive = (double)loader->thread_life_ns / elapsed;
	/* The loader's CPU time comes before the clock starts. */
	run->mean_threads_running = (double)smaller(run->user_ns + run->system_ns, loader->thread_life_ns) / elapsed;
	run->idle_share = (double)less(run->elapsed_ns, loader->busy_ns) / elapsed;
	if (loader->working_threads > 1 && busiest > 0)
		run->work_balance =
			((double)loader->threads_cpu_ns / busiest - 1) / (double)(loader->working_threads - 1);
	spread_measure_repeats(run);
}
