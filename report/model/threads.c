/* The table of threads: labels them, selects them, and sums them by name. */
#include <stdio.h>

#include "base/alloc.h"
#include "model/load.h"

enum { MOST_TRIES = 256 };

static bool is_runtime(struct merge *merge, uint64_t word, const struct function *function)
{
	return centres_module_flags(merge, raw_frame_module(word)) & (RAW_LIBC | RAW_LOADER) ||
	       wrappers_is_standard(function);
}

/* The start routine, or null. */
static const struct function *routine_of(struct merge *merge, const struct raw_thread *thread)
{
	uint64_t word = merge->recording.nodes.items[thread->node].frame;

	if (raw_frame_tag(word) != RAW_TAG_THREAD || !raw_frame_value(word))
		return nullptr;
	return binary_resolve(centres_binary(merge, word), raw_frame_value(word)).frames[0].function;
}

/* The outermost function of the program's own in a thread's part of a stack, or null. */
static const struct function *first_own_function(struct merge *merge, uint32_t node)
{
	const struct raw_node *nodes = merge->recording.nodes.items;
	const struct function *first = nullptr;

	for (; node && raw_frame_tag(nodes[node].frame) != RAW_TAG_THREAD; node = nodes[node].parent) {
		uint64_t word = nodes[node].frame;

		if (raw_frame_tag(word) != RAW_TAG_CALL)
			continue;

		struct source_chain chain = binary_resolve(centres_binary(merge, word), raw_frame_value(word));

		for (size_t i = chain.count; i-- > 0;)
			if (!is_runtime(merge, word, chain.frames[i].function))
				first = chain.frames[i].function;
	}
	return node ? first : nullptr;
}

struct routine {
	const struct function *function;
	uint32_t tries; /* left to find it in the thread's stacks */
};

/* std::thread and its like start all their threads in one routine, so their stacks must tell what each one runs. */
static struct routine *find_routines(struct merge *merge)
{
	const struct recording *recording = &merge->recording;
	struct routine *routines = xcalloc(recording->threads.count, sizeof(*routines));

	for (size_t i = 0; i < recording->threads.count; i++) {
		const struct function *function = routine_of(merge, &recording->threads.items[i]);

		routines[i] = function && wrappers_is_standard(function) ? (struct routine){ .tries = MOST_TRIES }
									 : (struct routine){ .function = function };
	}
	vec_each(row, &recording->rows) {
		struct routine *routine = row->key.thread == NONE ? nullptr : &routines[row->key.thread];

		if (routine && routine->tries) {
			routine->function = first_own_function(merge, row->key.node);
			routine->tries = routine->function ? 0 : routine->tries - 1;
		}
	}
	return routines;
}

/* A thread inherits its creator's name, so most programs' threads all have the same one. */
static const char *label_thread(struct merge *merge, struct map *namesakes, const char *name, const char *routine)
{
	uint32_t number = map_intern(namesakes, (uintptr_t)name, 0) + 1;

	map_set(namesakes, (uintptr_t)name, number);
	if (number == 1)
		return name;
	if (!routine)
		return profile_format(merge->profile, "%s #%u", name, number);
	return profile_format(merge->profile, "%s #%u (%s)", name, number, routine);
}

static void add_to(struct thread *sum, const struct thread *thread)
{
	sum->count += thread->count;
	sum->start_ns = smaller(sum->start_ns, thread->start_ns);
	sum->end_ns = larger(sum->end_ns, thread->end_ns);
	sum->cpu_ns += thread->cpu_ns;
	sum->bytes += thread->bytes;
	sum->allocations += thread->allocations;
	sum->wait_ns += thread->wait_ns;
}

static uint32_t merge_thread(struct merge *merge, struct map *namesakes, const struct raw_thread *raw,
			     const char *routine)
{
	const struct source *source = merge->source;
	struct run *run = &merge->profile->run;
	const char *name = profile_text(merge->profile, *raw->name ? raw->name : source->program);
	const char *label = label_thread(merge, namesakes, name, routine);
	char tid[sizeof("4294967295")];

	snprintf(tid, sizeof(tid), "%u", raw->tid);

	const char *names[] = { name, label, routine, tid, raw->tid == source->pid ? "main" : nullptr };

	if (!filters_keep(merge->loader, FILTER_THREADS, names, COUNT_OF(names)))
		return NONE;

	struct thread thread = {
		.name = name,
		.label = label,
		.pid = source->pid,
		.tid = raw->tid,
		.count = raw->threads,
		.start_ns = source->start_ns + raw->start_ns,
		.end_ns = raw->end_ns ? source->start_ns + raw->end_ns : source->end_ns,
		.cpu_ns = raw->cpu_ns,
		.bytes = raw->bytes,
		.allocations = raw->allocations,
	};
	uint32_t index = map_intern(&merge->loader->threads, (uintptr_t)label, run->threads.count);

	if (index == run->threads.count)
		vec_push(&run->threads, thread);
	else
		add_to(&run->threads.items[index], &thread);
	return index;
}

void threads_merge(struct merge *merge)
{
	struct map namesakes = {};
	struct routine *routines = find_routines(merge);

	merge->threads = xcalloc(merge->recording.threads.count, sizeof(*merge->threads));
	for (size_t i = 0; i < merge->recording.threads.count; i++)
		merge->threads[i] = merge_thread(merge, &namesakes, &merge->recording.threads.items[i],
						 routines[i].function ? routines[i].function->base_name : nullptr);
	free(routines);
	map_free(&namesakes);
}

struct thread_change {
	uint64_t time_ns;
	int64_t threads;
};

static int compare_changes(const void *left, const void *right)
{
	const struct thread_change *a = left, *b = right;

	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->threads, b->threads);
}

uint64_t threads_most_alive(const struct run *run)
{
	VEC(struct thread_change) changes = {};
	uint64_t alive = 0, most = 0;

	vec_each(process, &run->processes) {
		vec_push(&changes, (struct thread_change){ process->start_ns, process->most_threads });
		vec_push(&changes, (struct thread_change){ larger(process->end_ns, process->start_ns + 1),
							   -(int64_t)process->most_threads });
	}
	vec_sort(&changes, compare_changes);
	vec_each(change, &changes)
		most = larger(most, alive += (uint64_t)change->threads);
	vec_free(&changes);
	return most;
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;

	return a->cpu_ns != b->cpu_ns ? COMPARE(b->cpu_ns, a->cpu_ns) : COMPARE(a->start_ns, b->start_ns);
}

void threads_finish(struct loader *loader)
{
	struct run *run = &loader->profile->run;
	struct map by_name = {};

	vec_each(thread, &run->threads) {
		uint32_t index = map_intern(&by_name, (uintptr_t)thread->name, run->thread_names.count);

		if (index < run->thread_names.count) {
			add_to(&run->thread_names.items[index], thread);
			continue;
		}
		vec_push(&run->thread_names, *thread);
		vec_last(&run->thread_names)->label = thread->name;
	}
	vec_sort(&run->thread_names, compare_threads);
	map_free(&by_name);
}
