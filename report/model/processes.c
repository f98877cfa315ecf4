/* The table of processes, and the run's statistics. */
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clean.h"
#include "model/load.h"

static void split_command(struct merge *merge, struct process *process)
{
	const struct recording *recording = &merge->recording;
	struct raw_string command = { "", 0 };
	VEC(const char *) arguments = {};
	VEC(char) line = {};

	if (recording->header.command != NONE)
		command = recording->strings.items[recording->header.command];
	for (size_t at = 0; !at || at < command.size; at += strlen(command.bytes + at) + 1) {
		char *word = clean_shell_word(command.bytes + at);

		vec_push(&arguments, profile_text(merge->profile, command.bytes + at));
		for (const char *letter = word; *letter; letter++)
			vec_push(&line, *letter);
		vec_push(&line, ' ');
		free(word);
	}
	*vec_last(&line) = '\0';
	vec_push(&arguments, nullptr);
	process->command = intern_text(&merge->profile->strings, line.items);
	process->arguments = arena_copy(&merge->profile->arena, arguments.items, arguments.count * sizeof(char *));
	vec_free(&arguments);
	vec_free(&line);
}

static void describe_ending(struct merge *merge, struct process *process)
{
	const char *signal_name = sigabbrev_np(process->end_code);

	switch (merge->recording.header.end_kind) {
	case RAW_END_EXIT:
		process->ending = ENDING_EXIT;
		process->ending_text = profile_format(merge->profile, "exited with status %d", process->end_code);
		break;
	case RAW_END_SIGNAL:
		process->ending = ENDING_SIGNAL;
		process->ending_text =
			signal_name ? profile_format(merge->profile, "killed by SIG%s", signal_name)
				    : profile_format(merge->profile, "killed by signal %d", process->end_code);
		break;
	case RAW_END_EXEC:
		process->ending = ENDING_EXEC;
		process->ending_text = "replaced by exec";
		break;
	case RAW_END_SANDBOX:
		process->ending = ENDING_SANDBOX;
		process->ending_text = "entered a sandbox";
		merge->loader->sandboxed++;
		break;
	default:
		process->ending = merge->recording.running ? ENDING_RUNNING : ENDING_UNKNOWN;
		process->ending_text = merge->recording.running ? "still running" : "killed or crashed";
	}
}

static uint64_t largest_census_rss(const struct recording *recording)
{
	uint64_t rss = 0;

	vec_each(census, &recording->censuses)
		rss = larger(rss, census->rss);
	return rss;
}

/* The kernel's figure survives fork and exec, so unless it has risen it may be the parent's. */
static uint64_t max_rss(const struct recording *recording)
{
	uint64_t seen = largest_census_rss(recording), told = recording->header.latest.max_rss;

	return seen && told <= recording->header.at_start.max_rss ? seen : larger(told, seen);
}

static void add_process(struct merge *merge)
{
	const struct raw_header *header = &merge->recording.header;
	struct profile *profile = merge->profile;
	struct process process = {
		.program = profile_text(profile, merge->source->program),
		.host = profile_text(profile, header->host),
		.pid = header->pid,
		.parent_pid = header->parent_pid,
		.run = merge->source->run,
		.rank = header->rank,
		.end_code = (int)header->end_code,
		.start_ns = merge->source->start_ns,
		.end_ns = merge->source->end_ns,
		.cpu_ns = merge->cpu_ns,
		.time_ns = merge->time_ns,
		.bytes = merge->bytes,
		.allocations = merge->allocations,
		.peak = merge->peak,
		.sampled = merge->sampled,
		.live = merge->live,
		.max_rss = max_rss(&merge->recording),
	};

	split_command(merge, &process);
	describe_ending(merge, &process);
	profile->run.running |= process.ending == ENDING_RUNNING;
	profile->run.max_rss = larger(profile->run.max_rss, process.max_rss);
	vec_push(&profile->run.processes, process);
}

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

static uint64_t cpu_of(const struct raw_usage *usage)
{
	return usage->user_ns + usage->system_ns;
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
		[PHASE_INIT] = less(cpu_of(&header->at_main), cpu_of(&merge->source->inherited)),
		[PHASE_MUT] = UINT64_MAX,
		[PHASE_GC] = merge->gc_ns,
		[PHASE_PROFILER] = merge->overhead_ns,
		[PHASE_CENSUS] = header->census_ns,
		[PHASE_RETAINERS] = header->retainers_ns,
		[PHASE_EXIT] =
			exited ? less(cpu_of(&header->latest), cpu_of(&header->at_exit) + header->retainers_ns) : 0,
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

static uint64_t take(uint64_t *left, uint64_t part)
{
	part = smaller(part, *left);
	*left -= part;
	return part;
}

/* Of the censuses with nearly the most RSS, the one that the heap and the mappings explain best. */
static const struct raw_census *fullest_census(const struct merge *merge)
{
	const struct recording *recording = &merge->recording;
	const struct raw_census *best = nullptr;
	uint64_t most = largest_census_rss(recording);

	vec_each(census, &recording->censuses)
		if (!(merge->ends_idle && census == vec_last(&recording->censuses)) &&
		    census->rss >= most - most / 50 &&
		    (!best || census->heap + census->mapped >= best->heap + best->mapped))
			best = census;
	return best;
}

/* Heap and mappings need not all be resident, so each part gets at most what the better known ones have left.
 * An allocator keeps much of what is freed, so slack goes up to the most that the heap has held. */
static void add_rss(struct merge *merge, const struct raw_census *census)
{
	struct rss_split *rss = &merge->profile->run.rss;
	uint64_t left = census->rss, time_ns = merge->source->start_ns + census->usage.time_ns;
	uint64_t rounding = less(census->heap_usable, census->heap),
		 held = merge->peak_time_ns <= time_ns ? merge->peak : 0;

	for (const struct raw_census *earlier = merge->recording.censuses.items; earlier < census; earlier++)
		held = larger(held, earlier->heap_usable);
	rss->total += census->rss;
	rss->files += take(&left, census->file_rss);
	rss->profiler += take(&left, census->own_rss);
	rss->heap += take(&left, census->heap);
	rss->slack += take(&left, rounding);
	rss->mapped += take(&left, census->mapped);
	rss->slack += take(&left, less(held, census->heap + rounding));
	rss->rest += left;
	if (census->rss > merge->loader->largest_rss) {
		merge->loader->largest_rss = census->rss;
		rss->time_ns = time_ns;
	}
}

static void add_censuses(struct merge *merge)
{
	struct run *run = &merge->profile->run;
	const struct raw_census *largest = fullest_census(merge);
	uint64_t time_ns = 0, heap = 0, end_ns = merge->source->end_ns - merge->source->start_ns;

	vec_each(census, &merge->recording.censuses) {
		merge->loader->heap_area +=
			((double)heap + (double)census->heap) / 2 * (double)(census->usage.time_ns - time_ns);
		time_ns = census->usage.time_ns;
		heap = census->heap;
		run->max_slop = larger(run->max_slop, less(census->heap_usable, census->heap));
	}
	merge->loader->heap_area += ((double)heap + (double)merge->live) / 2 * (double)less(end_ns, time_ns);
	if (largest)
		add_rss(merge, largest);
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
	vec_last(&run->processes)->most_threads = header->most_threads_alive;
	loader->thread_life_ns +=
		header->thread_life_ns + header->threads_alive * less(elapsed_ns, header->threads_changed_ns);
	loader->busy_ns +=
		smaller(header->flags & RAW_THREADED ? smaller(larger(header->busy_ns, busiest_ns), merge->cpu_ns)
						     : merge->cpu_ns,
			elapsed_ns);
}

void processes_merge(struct merge *merge)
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
	add_process(merge);
	add_usage(run, &header->latest, &merge->source->inherited, merge->cpu_ns);
	add_phases(merge);
	add_censuses(merge);
	add_heap(merge);
	add_threads(merge);
}

static int compare_programs(const void *left, const void *right)
{
	const struct program *a = left, *b = right;

	return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns) : COMPARE(a->first, b->first);
}

static bool ended_badly(const struct process *process)
{
	return process->ending == ENDING_SIGNAL || process->ending == ENDING_UNKNOWN ||
	       (process->ending == ENDING_EXIT && process->end_code);
}

static void group_programs(struct run *run)
{
	struct map by_name = {};

	vec_each(process, &run->processes) {
		uint32_t index = map_intern(&by_name, (uintptr_t)process->program, run->programs.count);

		if (index == run->programs.count)
			vec_push(&run->programs,
				 (struct program){ .name = process->program, .first = process - run->processes.items });

		struct program *program = &run->programs.items[index];

		program->processes++;
		program->running += process->ending == ENDING_RUNNING;
		program->failed += ended_badly(process);
		program->time_ns += process->time_ns;
		program->bytes += process->bytes;
		program->allocations += process->allocations;
		program->peak = larger(program->peak, process->peak);
		program->sampled |= process->sampled;
		program->max_rss = larger(program->max_rss, process->max_rss);
	}
	vec_sort(&run->programs, compare_programs);
	map_free(&by_name);
}

static void find_main_process(struct run *run)
{
	for (uint32_t i = 1; i < run->processes.count; i++) {
		const struct process *main = &run->processes.items[run->main_process];

		if (main->ending == ENDING_EXEC && main->pid == run->processes.items[i].pid)
			run->main_process = i;
	}
}

void processes_finish(struct loader *loader)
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
	group_programs(run);
	find_main_process(run);
	spread_measure_repeats(run);
}
