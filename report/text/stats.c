/* The summary of a run, laid out as GHC's +RTS -s. */
#include <string.h>

#include "base/alloc.h"
#include "text/columns.h"
#include "text/sections.h"
#include "text/text.h"

enum { FIGURE_WIDTH = 16, USUAL_ROWS = 15, MARGIN = 2 };

[[gnu::format(printf, 3, 4)]] static void write_line(const struct sheet *sheet, uint64_t figure, const char *format,
						     ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	fprintf(sheet->out, "%*s ", FIGURE_WIDTH, units_count((double)figure).text);
	columns_wrap(sheet->out, text, FIGURE_WIDTH + 1, FIGURE_WIDTH + 1, sheet->report->width);
	free(text);
}

/* Tools read these figures as they read GHC's, so none has a mark before it. */
static void write_heap(const struct sheet *sheet)
{
	const struct run *run = &sheet->profile->run;
	bool sampled = sheet->profile->estimated[METRIC_LIVE];

	write_line(sheet, run->bytes, "bytes allocated in the heap (%s blocks)",
		   units_count((double)run->allocations).text);
	write_line(sheet, run->freed_bytes, "bytes freed (%s blocks)",
		   units_rough(sampled, (double)run->freed_blocks, units_count).text);
	write_line(sheet, run->largest_peak, "bytes maximum residency (%s sample(s))",
		   units_count((double)run->censuses).text);
	if (run->censuses)
		write_line(sheet, run->mean_residency, "bytes average residency");
	write_line(sheet, run->max_slop, "bytes maximum slop");
	if (run->mapped_peak)
		write_line(sheet, run->mapped_peak, "bytes mapped by the program, at most");
	if (!profile_lacks(sheet->profile, METRIC_LOST, BY_STACK))
		write_line(sheet, sheet->profile->total[METRIC_LOST], "bytes lost (%s blocks)",
			   units_count((double)sheet->profile->total[METRIC_LOST_BLOCKS]).text);
	write_line(sheet, run->max_rss, "bytes maximum RSS (%s lost due to fragmentation)",
		   units_rough(sampled, (double)run->rss.slack, units_bytes).text);
	write_line(sheet, run->failed_allocations, "failed allocations");
	write_line(sheet, run->deepest_stack, "frames in the deepest stack");
	if (sampled)
		sheet_paragraph(sheet, "Bytes freed, residency and slop are estimates.");
}

static void write_ages(const struct sheet *sheet)
{
	const struct profile *profile = sheet->profile;
	struct table table = { .margin = MARGIN };

	table_column(&table, "Age", COLUMN_TEXT);
	table_column(&table, "bytes", COLUMN_NUMBER);
	table_column(&table, "%", COLUMN_NUMBER);
	for (size_t age = 0; profile->total[METRIC_BYTES] && age < FATE_COUNT; age++) {
		double bytes = (double)profile->total[METRIC_TEMPORARY + age];

		table_text(&table, fate_names[age]);
		table_text(&table, units_rough(profile->estimated[METRIC_BYTES], bytes, units_count).text);
		table_text(&table, units_percent(bytes, (double)profile->total[METRIC_BYTES]).text);
	}
	sheet_table(sheet, &table);
}

static double seconds(uint64_t ns)
{
	return (double)ns / 1e9;
}

static void write_census(const struct sheet *sheet)
{
	const struct run *run = &sheet->profile->run;
	uint64_t mean_ns = run->census_pauses ? run->phases[PHASE_CENSUS].cpu_ns / run->census_pauses : 0;

	fprintf(sheet->out, "\n  Census  %s pause%s, %s on average, %s at most\n",
		units_count((double)run->census_pauses).text, units_plural((double)run->census_pauses),
		units_time((double)mean_ns).text, units_time((double)run->longest_census_ns).text);
}

static void write_phases(const struct sheet *sheet)
{
	const struct run *run = &sheet->profile->run;
	uint64_t cpu_ns = 0, elapsed_ns = 0, mutator_ns = run->phases[PHASE_MUT].cpu_ns;

	fputc('\n', sheet->out);
	for (size_t i = 0; i < PHASE_COUNT; i++) {
		fprintf(sheet->out, "  %-7s time %8.3fs  (%7.3fs elapsed)\n", phase_names[i],
			seconds(run->phases[i].cpu_ns), seconds(run->phases[i].elapsed_ns));
		cpu_ns += run->phases[i].cpu_ns;
		elapsed_ns += run->phases[i].elapsed_ns;
	}
	fprintf(sheet->out, "  Total   time %8.3fs  (%7.3fs elapsed%s)\n\n", seconds(cpu_ns), seconds(elapsed_ns),
		run->processes.count > 1 ? ", summed over processes" : "");
	fprintf(sheet->out, "  %%GC     time %9s%%  (%s%% elapsed)\n\n",
		units_percent((double)run->phases[PHASE_GC].cpu_ns, (double)cpu_ns).text,
		units_percent((double)run->phases[PHASE_GC].elapsed_ns, (double)elapsed_ns).text);
	fprintf(sheet->out, "  Alloc rate    %s bytes per MUT second\n\n",
		units_count(mutator_ns ? (double)run->bytes / seconds(mutator_ns) : 0).text);
	fprintf(sheet->out, "  Productivity %5s%% of total user, %s%% of total elapsed\n\n",
		units_percent((double)mutator_ns, (double)cpu_ns).text,
		units_percent((double)run->phases[PHASE_MUT].elapsed_ns, (double)elapsed_ns).text);
}

static void write_kernel(const struct sheet *sheet)
{
	const struct run *run = &sheet->profile->run;

	fprintf(sheet->out, "  Kernel's count  %.3fs user, %.3fs system\n", seconds(run->user_ns),
		seconds(run->system_ns));
	fprintf(sheet->out, "  Page faults     %s minor, %s major\n", units_count((double)run->minor_faults).text,
		units_count((double)run->major_faults).text);
	fprintf(sheet->out, "  Switches        %s voluntary, %s involuntary\n",
		units_count((double)run->voluntary_switches).text, units_count((double)run->involuntary_switches).text);
	if (sheet->profile->total[METRIC_TICKS])
		fprintf(sheet->out, "  Ticks           %.0f a second (%u asked for)\n", 1e9 / (double)run->tick_ns,
			run->rate_hz);
	fprintf(sheet->out, "  End             %s\n", run_main_process(run)->ending_text);
}

static void write_threads(const struct sheet *sheet)
{
	static const char *const titles[] = { "count", "CPU", "alloc", "allocs", "blocked" };
	const struct run *run = &sheet->profile->run;
	size_t limit = sheet_limit(sheet, USUAL_ROWS);
	struct table table = { .margin = MARGIN };

	sheet_paragraph(sheet, "  THREADS: %s created (%s alive at most, %.2f on average)",
			units_count((double)run->threads_created).text,
			units_count((double)run->most_threads_alive).text, run->mean_threads_alive);
	sheet_say(sheet, "  Running: %.2f on average, and none for %s%.1f%% of the time", run->mean_threads_running,
		  run->processes.count > 1 && run->idle_share > 0 ? "at least " : "", 100 * run->idle_share);
	if (run->threads_created > 1)
		sheet_say(sheet, "  Work balance: %.1f%% (serial 0%%, perfect 100%%)", 100 * run->work_balance);
	table_column(&table, "Thread", COLUMN_NAME);
	for (size_t i = 0; i < COUNT_OF(titles); i++)
		table_column(&table, titles[i], COLUMN_NUMBER);
	for (size_t i = 0; i < run->thread_names.count && i < limit; i++) {
		const struct thread *thread = &run->thread_names.items[i];

		table_text(&table, thread->name);
		table_text(&table, units_count((double)thread->count).text);
		table_text(&table, units_time((double)thread->cpu_ns).text);
		table_text(&table, units_bytes((double)thread->bytes).text);
		table_text(&table, units_count((double)thread->allocations).text);
		table_text(&table, run->has_waits ? units_time((double)thread->wait_ns).text : "");
	}
	sheet_table(sheet, &table);
	if (run->thread_names.count > limit)
		sheet_say(sheet, "  (%zu more; --top=N shows them)", run->thread_names.count - limit);
}

static void write_waits(const struct sheet *sheet)
{
	struct table table = { .margin = MARGIN };

	table_column(&table, "Blocked in", COLUMN_NAME);
	table_column(&table, "kind", COLUMN_ASIDE);
	table_column(&table, "calls", COLUMN_NUMBER);
	table_column(&table, "time", COLUMN_NUMBER);
	table_column(&table, "mean", COLUMN_NUMBER);
	vec_each(call, &sheet->profile->run.calls) {
		if (!call->waits)
			continue;
		table_text(&table, call->name);
		table_text(&table, call->kind);
		table_text(&table, units_count((double)call->waits).text);
		table_text(&table, units_time((double)call->wait_ns).text);
		table_text(&table, units_time((double)call->wait_ns / (double)call->waits).text);
	}
	sheet_table(sheet, &table);
}

static void add_messages(struct table *table, const char *name, const struct messages *messages)
{
	if (!messages->count)
		return;
	table_text(table, name);
	table_text(table, units_count((double)messages->count).text);
	table_text(table, units_count((double)messages->bytes).text);
	table_text(table, units_count((double)messages->largest).text);
	table_text(table, units_count((double)messages->bytes / (double)messages->count).text);
	table_text(table, units_time((double)messages->time_ns).text);
}

static void write_messages(const struct sheet *sheet, bool sent)
{
	static const char *const titles[] = { "messages", "bytes", "largest", "mean", "time" };
	struct table table = { .margin = MARGIN };
	struct messages all = {}, mpi = {};

	table_column(&table, sent ? "Sent by" : "Received by", COLUMN_NAME);
	for (size_t i = 0; i < COUNT_OF(titles); i++)
		table_column(&table, titles[i], COLUMN_NUMBER);
	vec_each(call, &sheet->profile->run.calls) {
		const struct messages *messages = sent ? &call->sent : &call->received;

		add_messages(&table, call->name, messages);
		messages_add(&all, *messages);
		if (strcmp(call->kind, "MPI") == 0)
			messages_add(&mpi, *messages);
	}
	add_messages(&table, "total, MPI", &mpi);
	add_messages(&table, "total", &all);
	sheet_table(sheet, &table);
}

static void write_selection(const struct sheet *sheet)
{
	const struct profile *profile = sheet->profile;

	if (profile->left_out[METRIC_TIME] || profile->left_out[METRIC_BYTES])
		sheet_paragraph(
			sheet,
			"  The filters select %s of CPU time and %s of allocation. They narrow the table of ages; "
			"the other figures are of whole processes.",
			units_time((double)profile->total[METRIC_TIME]).text,
			units_bytes((double)profile->total[METRIC_BYTES]).text);
}

bool stats_write(FILE *out, const struct report *report, struct error *)
{
	struct sheet sheet = sheet_of(out, report);

	write_heap(&sheet);
	write_ages(&sheet);
	write_census(&sheet);
	write_phases(&sheet);
	write_kernel(&sheet);
	write_threads(&sheet);
	write_waits(&sheet);
	write_messages(&sheet, true);
	write_messages(&sheet, false);
	section_rss(&sheet);
	section_processes(&sheet);
	write_selection(&sheet);
	section_warnings(&sheet);
	section_rss_advice(&sheet);
	return true;
}
