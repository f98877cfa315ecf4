/* The Firefox Profiler's processed format, which weighs its samples and shares one table of stacks among threads.
 * The profiler upgrades older versions, so we stay on this one. Times are in milliseconds. */
#include "base/alloc.h"
#include "formats/export.h"
#include "formats/formats.h"
#include "formats/stream.h"

enum { PROCESSED_VERSION = 60, GECKO_VERSION = 32, LIBRARY_RESOURCE = 1, INSTANT_MARKER = 0 };

/* A tick of the timeline; without one, all that a thread spent in a stack, at the start of the run. */
struct event {
	uint64_t time_ns, weight;
	uint32_t stack, thread;
};

struct writer {
	struct stream stream;
	const struct profile *profile;
	bool timed;
	VEC(struct event) events;
	struct interner strings, files;
};

static json_t *milliseconds(uint64_t ns)
{
	return json_real(ns / 1e6);
}

static void write_index(struct stream *stream, uint32_t index)
{
	if (index == NONE)
		stream_value(stream, nullptr, json_null());
	else
		stream_integer(stream, nullptr, index);
}

#define write_indices(stream, key, index, count, value)                                                                \
	stream_array(stream, key, index, count, write_index(stream, value))

static void write_constant(struct stream *stream, const char *key, size_t count, json_t *value)
{
	stream_array(stream, key, i, count, stream_value(stream, nullptr, json_incref(value)));
	json_decref(value);
}

static void open_table(struct stream *stream, const char *key, size_t length)
{
	stream_open(stream, key, '{');
	stream_integer(stream, "length", length);
}

static int compare_events(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->time_ns, b->time_ns);
}

/* What no thread accounts for is shown in the first. */
static void add_event(struct writer *writer, uint64_t time_ns, uint64_t weight, uint32_t stack, uint32_t thread)
{
	if (weight)
		vec_push(&writer->events, (struct event){ time_ns, weight, stack, thread == NONE ? 0 : thread });
}

static void gather_events(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	const struct sample *samples = profile->samples.items;

	writer->timed = profile->query.metric == METRIC_TIME && profile->ticks.count;
	for (size_t i = 0; !writer->timed && i < profile->samples.count; i++)
		add_event(writer, 0, profile->cost[profile->query.metric][i], samples[i].stack, samples[i].thread);
	if (writer->timed)
		vec_each(tick, &profile->ticks)
			add_event(writer, tick->time_ns, tick->weight_ns, tick->stack, tick->thread);
	vec_sort(&writer->events, compare_events);
}

static void write_meta(struct stream *stream, const struct profile *profile)
{
	const struct process *process = run_main_process(&profile->run);

	stream_open(stream, "meta", '{');
	stream_integer(stream, "version", GECKO_VERSION);
	stream_integer(stream, "preprocessedProfileVersion", PROCESSED_VERSION);
	stream_text(stream, "product", process->program);
	stream_text(stream, "arguments", process->command);
	stream_value(stream, "interval", milliseconds(profile->run.tick_ns));
	stream_value(stream, "startTime", milliseconds(profile->run.start_unix_ns));
	stream_value(stream, "profilingEndTime", milliseconds(profile->run.elapsed_ns));
	stream_members(stream, json_pack("{si si si sb sb sb sb ss s[] s[{ss ss s[s]}]}", "profilingStartTime", 0,
					 "processType", 0, "stackwalk", 1, "symbolicated", 1,
					 "symbolicationNotSupported", 1, "usesOnlyOneStackType", 1,
					 "sourceCodeIsNotOnSearchfox", 1, "importedFrom", "libprof", "markerSchema",
					 "categories", "name", "Other", "color", "grey", "subcategories", "Other"));
	stream_close(stream, '}');
}

static json_t *library(const struct module *module)
{
	return json_pack("{ss ss ss ss ss ss ss}", "name", module->name, "path", module->path, "debugName",
			 module->name, "debugPath", module->path, "breakpadId", "", "codeId", module->build_id, "arch",
			 "");
}

static void write_stacks(struct stream *stream, const struct profile *profile)
{
	const struct frame *frames = profile->frames.items;
	size_t count = profile->frames.count;

	open_table(stream, "stackTable", profile->stacks.count);
	write_indices(stream, "prefix", i, profile->stacks.count, profile->stacks.items[i].parent);
	stream_integers(stream, "frame", i, profile->stacks.count, profile->stacks.items[i].frame);
	stream_close(stream, '}');

	open_table(stream, "frameTable", count);
	stream_integers(stream, "func", i, count, frames[i].centre);
	write_indices(stream, "line", i, count, export_line(profile, &frames[i]) ?: NONE);
	stream_integers(stream, "address", i, count, -1);
	stream_integers(stream, "inlineDepth", i, count, 0);
	stream_integers(stream, "category", i, count, 0);
	stream_integers(stream, "subcategory", i, count, 0);
	write_constant(stream, "column", count, json_null());
	write_constant(stream, "nativeSymbol", count, json_null());
	write_constant(stream, "innerWindowID", count, json_null());
	stream_close(stream, '}');
}

static void write_functions(struct writer *writer)
{
	struct stream *stream = &writer->stream;
	const struct centre *centres = writer->profile->centres.items;
	size_t count = writer->profile->centres.count;

	open_table(stream, "funcTable", count);
	stream_integers(stream, "name", i, count, intern_id(&writer->strings, centres[i].name));
	stream_integers(stream, "resource", i, count, centres[i].module);
	write_indices(stream, "source", i, count, centres[i].file ? intern_id(&writer->files, centres[i].file) : NONE);
	write_indices(stream, "lineNumber", i, count, centres[i].line ?: NONE);
	write_constant(stream, "columnNumber", count, json_null());
	write_constant(stream, "isJS", count, json_false());
	write_constant(stream, "relevantForJS", count, json_false());
	stream_close(stream, '}');
}

static void write_files(struct writer *writer)
{
	struct stream *stream = &writer->stream;
	size_t modules = writer->profile->modules.count, files = writer->files.entries.count;

	open_table(stream, "resourceTable", modules);
	stream_integers(stream, "name", i, modules,
			intern_id(&writer->strings, writer->profile->modules.items[i].name));
	stream_integers(stream, "lib", i, modules, i);
	stream_integers(stream, "type", i, modules, LIBRARY_RESOURCE);
	write_constant(stream, "host", modules, json_null());
	stream_close(stream, '}');

	open_table(stream, "sources", files);
	stream_integers(stream, "filename", i, files, intern_id(&writer->strings, interned_text(&writer->files, i)));
	write_constant(stream, "uuid", files, json_null());
	stream_close(stream, '}');
}

static void write_samples(struct writer *writer, size_t first, size_t count)
{
	static const char *const weight_types[] = { [UNIT_NS] = "tracing-ms",
						    [UNIT_BYTES] = "bytes",
						    [UNIT_COUNT] = "samples" };
	struct stream *stream = &writer->stream;
	const struct event *events = writer->events.items;
	enum unit unit = metric_specs[writer->profile->query.metric].unit;

	open_table(stream, "samples", count);
	stream_word(stream, "weightType", weight_types[unit]);
	stream_integers(stream, "stack", i, count, events[first + i].stack);
	stream_array(stream, "time", i, count, stream_value(stream, nullptr, milliseconds(events[first + i].time_ns)));
	if (unit == UNIT_NS)
		stream_array(stream, "weight", i, count,
			     stream_value(stream, nullptr, milliseconds(events[first + i].weight)));
	else
		stream_integers(stream, "weight", i, count, events[first + i].weight);
	stream_close(stream, '}');
}

static void write_markers(struct writer *writer, size_t count)
{
	struct stream *stream = &writer->stream;
	const struct mark *marks = writer->profile->marks.items;

	open_table(stream, "markers", count);
	stream_integers(stream, "name", i, count, intern_id(&writer->strings, marks[i].label));
	stream_array(stream, "startTime", i, count, stream_value(stream, nullptr, milliseconds(marks[i].time_ns)));
	stream_integers(stream, "phase", i, count, INSTANT_MARKER);
	stream_integers(stream, "category", i, count, 0);
	write_constant(stream, "endTime", count, json_null());
	write_constant(stream, "data", count, json_null());
	stream_close(stream, '}');
}

/* Takes the events from `*next` on that are this thread's. The first thread carries the marks. */
static void write_thread(struct writer *writer, uint32_t index, size_t *next)
{
	struct stream *stream = &writer->stream;
	const struct thread *thread = &writer->profile->run.threads.items[index];
	size_t first = *next;

	while (*next < writer->events.count && writer->events.items[*next].thread == index)
		++*next;
	stream_open(stream, nullptr, '{');
	stream_text(stream, "name", thread->label);
	stream_text(stream, "processName", thread->name);
	stream_value(stream, "pid", json_sprintf("%u", thread->pid));
	stream_value(stream, "tid", json_sprintf("%u.%u", thread->tid, index)); /* an exec keeps the number */
	stream_value(stream, "isMainThread", json_boolean(thread->pid == thread->tid));
	stream_value(stream, "registerTime", milliseconds(writer->timed ? thread->start_ns : 0));
	stream_members(stream, json_pack("{ss si sn sn s[]}", "processType", "default", "processStartupTime", 0,
					 "processShutdownTime", "unregisterTime", "pausedRanges"));
	write_samples(writer, first, *next - first);
	write_markers(writer, index ? 0 : writer->profile->marks.count);
	stream_close(stream, '}');
}

/* The profiler draws the running sum of a counter. */
static void write_heap(struct stream *stream, const struct profile *profile)
{
	const struct moment *moments = profile->moments.items;
	size_t count = profile->moments.count;

	stream_open(stream, nullptr, '{');
	stream_members(stream,
		       json_pack("{ss ss ss si so}", "name", "malloc", "category", "Memory", "description", "Live heap",
				 "mainThreadIndex", 0, "pid", json_sprintf("%u", profile->run.threads.items[0].pid)));
	open_table(stream, "samples", count + 1);
	stream_array(stream, "time", i, count + 1,
		     stream_value(stream, nullptr, milliseconds(i ? moments[i - 1].time_ns : 0)));
	stream_integers(stream, "count", i, count + 1,
			(i ? moments[i - 1].heap : 0) - (i > 1 ? moments[i - 2].heap : 0));
	stream_close(stream, '}');
	stream_close(stream, '}');
}

static void write_shared(struct writer *writer)
{
	struct stream *stream = &writer->stream;

	stream_open(stream, "shared", '{');
	write_stacks(stream, writer->profile);
	write_functions(writer);
	write_files(writer);
	stream_value(stream, "nativeSymbols",
		     json_pack("{si s[] s[] s[] s[]}", "length", 0, "libIndex", "address", "name", "functionSize"));
	stream_texts(stream, "stringArray", i, writer->strings.entries.count, interned_text(&writer->strings, i));
	stream_close(stream, '}');
}

bool firefox_write(FILE *out, const struct report *report, struct error *err)
{
	const struct profile *profile = report->profile;
	struct writer writer = { .stream = { .out = out }, .profile = profile };
	struct stream *stream = &writer.stream;
	size_t next_event = 0;

	if (!profile->run.threads.count)
		return error_set(err, "no thread is left to show, and the Firefox Profiler needs one");
	gather_events(&writer);
	stream_open(stream, nullptr, '{');
	write_meta(stream, profile);
	stream_array(stream, "libs", i, profile->modules.count,
		     stream_value(stream, nullptr, library(&profile->modules.items[i])));
	stream_array(stream, "threads", i, profile->run.threads.count, write_thread(&writer, i, &next_event));
	stream_array(stream, "counters", i, 1, write_heap(stream, profile));
	write_shared(&writer);
	stream_close(stream, '}');
	putc('\n', out);
	vec_free(&writer.events);
	interner_free(&writer.strings);
	interner_free(&writer.files);
	return true;
}
