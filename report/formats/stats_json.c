/* The summary of a run, for scripts. Times are in nanoseconds and sizes in bytes. */
#include <jansson.h>

#include "formats/formats.h"

#define NUMBER(name, value) name, json_integer((json_int_t)(value))
#define MEMBER(record, name) NUMBER(#name, (record)->name)
#define OBJECT(...) object_of(__VA_ARGS__, (char *)nullptr)

/* Takes names and values in turn, and then null. */
static json_t *object_of(const char *name, ...)
{
	json_t *object = json_object();
	va_list arguments;

	va_start(arguments, name);
	for (; name; name = va_arg(arguments, const char *))
		json_object_set_new(object, name, va_arg(arguments, json_t *));
	va_end(arguments);
	return object;
}

static json_t *heap_of(const struct profile *profile)
{
	const struct run *run = &profile->run;
	json_t *ages = json_object();

	for (enum metric age = METRIC_TEMPORARY; age <= METRIC_NEVER_DIED; age++)
		json_object_set_new(ages, NUMBER(metric_specs[age].name, profile->total[age]));
	return OBJECT(
		MEMBER(run, bytes), MEMBER(run, allocations), MEMBER(run, freed_bytes), MEMBER(run, freed_blocks),
		MEMBER(run, failed_allocations), NUMBER("max_residency", run->largest_peak),
		NUMBER("summed_peaks", run->peak), MEMBER(run, peak_time_ns), MEMBER(run, peak_slack),
		MEMBER(run, mean_residency), MEMBER(run, max_slop), NUMBER("live", profile->total[METRIC_LIVE]), "lost",
		profile_lacks(profile, METRIC_LOST, BY_STACK) ? json_null()
							      : json_integer((json_int_t)profile->total[METRIC_LOST]),
		MEMBER(run, mapped_peak), "sampled", json_boolean(profile->estimated[METRIC_BYTES]), "ages", ages);
}

static json_t *time_of(const struct run *run)
{
	json_t *phases = json_object();
	double cpu_ns = 0, mutator_ns = (double)run->phases[PHASE_MUT].cpu_ns;

	for (size_t i = 0; i < PHASE_COUNT; i++) {
		json_object_set_new(phases, phase_names[i],
				    OBJECT(MEMBER(&run->phases[i], cpu_ns), MEMBER(&run->phases[i], elapsed_ns)));
		cpu_ns += (double)run->phases[i].cpu_ns;
	}
	return OBJECT(NUMBER("cpu_ns", cpu_ns), MEMBER(run, elapsed_ns), MEMBER(run, user_ns), MEMBER(run, system_ns),
		      MEMBER(run, rate_hz), MEMBER(run, tick_ns), "productivity",
		      json_real(cpu_ns > 0 ? mutator_ns / cpu_ns : 0), "bytes_per_mut_second",
		      json_real(mutator_ns > 0 ? (double)run->bytes * 1e9 / mutator_ns : 0), "phases", phases);
}

static json_t *threads_of(const struct run *run)
{
	json_t *names = json_array();

	vec_each(thread, &run->thread_names)
		json_array_append_new(names, OBJECT("name", json_string(thread->name), MEMBER(thread, count),
						    MEMBER(thread, cpu_ns), MEMBER(thread, bytes),
						    MEMBER(thread, allocations), MEMBER(thread, wait_ns)));
	return OBJECT(NUMBER("created", run->threads_created), NUMBER("most_alive", run->most_threads_alive),
		      "mean_alive", json_real(run->mean_threads_alive), "mean_running",
		      json_real(run->mean_threads_running), "idle_share", json_real(run->idle_share), "work_balance",
		      json_real(run->work_balance), "by_name", names);
}

static json_t *messages_of(const struct messages *messages)
{
	return OBJECT(MEMBER(messages, count), MEMBER(messages, bytes), MEMBER(messages, largest),
		      MEMBER(messages, time_ns));
}

static json_t *calls_of(const struct run *run)
{
	json_t *calls = json_array();

	vec_each(call, &run->calls)
		json_array_append_new(calls,
				      OBJECT("name", json_string(call->name), "kind", json_string(call->kind),
					     MEMBER(call, waits), MEMBER(call, wait_ns), "sent",
					     messages_of(&call->sent), "received", messages_of(&call->received)));
	return calls;
}

static json_t *processes_of(const struct run *run)
{
	static const char *const endings[] = { [ENDING_RUNNING] = "running", [ENDING_EXIT] = "exit",
					       [ENDING_SIGNAL] = "signal",   [ENDING_EXEC] = "exec",
					       [ENDING_SANDBOX] = "sandbox", [ENDING_UNKNOWN] = "unknown" };
	json_t *processes = json_array();

	vec_each(process, &run->processes)
		json_array_append_new(
			processes,
			OBJECT("program", json_string(process->program), "command", json_string(process->command),
			       "host", json_string(process->host), MEMBER(process, pid), MEMBER(process, parent_pid),
			       MEMBER(process, rank), "ending", json_string(endings[process->ending]),
			       MEMBER(process, end_code), MEMBER(process, start_ns), MEMBER(process, end_ns),
			       MEMBER(process, cpu_ns), MEMBER(process, bytes), MEMBER(process, allocations),
			       MEMBER(process, peak), MEMBER(process, live), MEMBER(process, max_rss)));
	return processes;
}

bool stats_json_write(FILE *out, const struct report *report, struct error *)
{
	const struct run *run = &report->profile->run;
	const struct rss_split *rss = &run->rss;
	json_t *warnings = json_array();

	vec_each(warning, &report->profile->warnings)
		json_array_append_new(warnings, json_string(*warning));

	json_t *stats = OBJECT("command", json_string(run_main_process(run)->command), "running",
			       json_boolean(run->running), MEMBER(run, start_unix_ns), MEMBER(run, ranks),
			       MEMBER(run, deepest_stack), "heap", heap_of(report->profile), "rss",
			       OBJECT(NUMBER("max", run->max_rss), MEMBER(rss, time_ns), MEMBER(rss, total),
				      MEMBER(rss, heap), MEMBER(rss, slack), MEMBER(rss, mapped), MEMBER(rss, files),
				      MEMBER(rss, profiler), MEMBER(rss, rest)),
			       "census",
			       OBJECT(NUMBER("samples", run->censuses), NUMBER("pauses", run->census_pauses),
				      NUMBER("longest_pause_ns", run->longest_census_ns)),
			       "time", time_of(run), "kernel",
			       OBJECT(MEMBER(run, minor_faults), MEMBER(run, major_faults),
				      MEMBER(run, voluntary_switches), MEMBER(run, involuntary_switches)),
			       "threads", threads_of(run), "calls", calls_of(run), "processes", processes_of(run),
			       "warnings", warnings);

	json_dumpf(stats, out, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
	fputc('\n', out);
	json_decref(stats);
	return true;
}
