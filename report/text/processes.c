/* The processes of a run: grouped by program or, with -P, one by one. */
#include "base/alloc.h"
#include "text/sections.h"

enum { USUAL_PROGRAMS = 10 };

static void add_usage_columns(struct table *table)
{
	static const char *const titles[] = { "CPU", "alloc", "allocs", "peak heap", "max RSS" };

	for (size_t i = 0; i < COUNT_OF(titles); i++)
		table_column(table, titles[i], COLUMN_NUMBER);
	table_column(table, "END", COLUMN_TEXT);
}

static void add_usage(struct table *table, const struct program *program)
{
	table_text(table, units_time((double)program->time_ns).text);
	table_text(table, units_bytes((double)program->bytes).text);
	table_text(table, units_count((double)program->allocations).text);
	table_text(table, units_rough(program->sampled, (double)program->peak, units_bytes).text);
	table_text(table, units_bytes((double)program->max_rss).text);
}

static void add_endings(struct table *table, const struct run *run, const struct program *program)
{
	if (program->running)
		table_format(table, "%u running", program->running);
	else if (program->failed && program->processes == 1)
		table_text(table, run->processes.items[program->first].ending_text);
	else if (program->failed)
		table_format(table, "%u failed", program->failed);
	else
		table_text(table, "");
}

static void write_programs(const struct sheet *sheet)
{
	const struct run *run = &sheet->profile->run;
	size_t limit = sheet_limit(sheet, USUAL_PROGRAMS);
	struct table table = {};

	table_column(&table, "PROGRAM", COLUMN_NAME);
	table_column(&table, "processes", COLUMN_NUMBER);
	add_usage_columns(&table);
	for (size_t i = 0; i < run->programs.count && i < limit; i++) {
		table_text(&table, run->programs.items[i].name);
		table_text(&table, units_count(run->programs.items[i].processes).text);
		add_usage(&table, &run->programs.items[i]);
		add_endings(&table, run, &run->programs.items[i]);
	}
	sheet_table(sheet, &table);
	if (run->programs.count > limit)
		sheet_say(sheet, "(%zu more; -P lists every process, and --process selects some)",
			  run->programs.count - limit);
}

static void write_each_process(const struct sheet *sheet)
{
	struct table table = {};

	table_column(&table, "COMMAND", COLUMN_PATH);
	table_column(&table, "pid", COLUMN_NUMBER);
	table_column(&table, "rank", COLUMN_NUMBER);
	add_usage_columns(&table);
	vec_each(process, &sheet->profile->run.processes) {
		table_text(&table, process->command);
		table_format(&table, "%u", process->pid);
		table_text(&table, process->rank >= 0 ? units_count(process->rank).text : "");
		add_usage(&table, &(struct program){ .time_ns = process->time_ns,
						     .bytes = process->bytes,
						     .allocations = process->allocations,
						     .peak = process->peak,
						     .sampled = process->sampled,
						     .max_rss = process->max_rss });
		table_text(&table, process->ending_text);
	}
	sheet_table(sheet, &table);
}

void section_processes(const struct sheet *sheet)
{
	if (sheet->profile->run.processes.count < 2)
		return;
	write_programs(sheet);
	if (sheet->report->detailed)
		write_each_process(sheet);
}
