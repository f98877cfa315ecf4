/* The tables of processes and of programs. */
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

	switch (merge->recording.header.end_kind ?: merge->source->end_kind) {
	case RAW_END_EXIT:
	case RAW_END_UNSEEN_EXIT:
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

void processes_merge(struct merge *merge)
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
		.most_threads = header->most_threads_alive,
		.max_rss = rss_largest(&merge->recording),
	};

	split_command(merge, &process);
	describe_ending(merge, &process);
	profile->run.running |= process.ending == ENDING_RUNNING;
	profile->run.max_rss = larger(profile->run.max_rss, process.max_rss);
	vec_push(&profile->run.processes, process);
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
	group_programs(&loader->profile->run);
	find_main_process(&loader->profile->run);
}
