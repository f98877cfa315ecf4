/* The few lines that profrun ends with. */
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/clean.h"
#include "text/columns.h"
#include "text/sections.h"
#include "text/text.h"

enum { LEADERS = 3, LEAD_WIDTH = 9, SHARE_WIDTH = 7, NARROWEST_NAME = 36, WIDEST_NAME = 60, TICKS_FOR_LEADERS = 5 };

static const struct flat_row *largest_below(const struct flat *flat, enum metric metric, const struct flat_row *bound)
{
	const struct flat_row *best = nullptr;

	vec_each(row, &flat->rows) {
		bool below = !bound || row->own[metric] < bound->own[metric] ||
			     (row->own[metric] == bound->own[metric] && row > bound);

		if (below && row->own[metric] > (best ? best->own[metric] : 0))
			best = row;
	}
	return best;
}

static void write_leaders(const struct sheet *sheet, const struct flat *flat, enum metric metric, const char *lead)
{
	double total = (double)sheet->profile->total[metric];
	size_t room = sheet->report->width - LEAD_WIDTH;
	const struct flat_row *row = largest_below(flat, metric, nullptr);

	if (!row)
		return;
	fprintf(sheet->out, "  %-*s", LEAD_WIDTH - 2, lead);
	for (size_t i = 0; i < LEADERS && row && room > SHARE_WIDTH; i++) {
		const char *whole = sheet->profile->centres.items[row->centre].name;

		/* One name that can be read says more than three stumps. */
		if (i && ((double)row->own[metric] < total / 100 ||
			  MIN(columns_of(whole), NARROWEST_NAME) > room - SHARE_WIDTH))
			break;

		char *name = columns_fit(whole, MIN(room - SHARE_WIDTH, WIDEST_NAME), CUT_MIDDLE);

		fprintf(sheet->out, "%s%.0f%% %s", i ? ", " : "", 100 * (double)row->own[metric] / total, name);
		room -= columns_of(name) + SHARE_WIDTH;
		row = largest_below(flat, metric, row);
		free(name);
	}
	fputc('\n', sheet->out);
}

static void write_totals(const struct sheet *sheet)
{
	const struct profile *profile = sheet->profile;
	const struct run *run = &profile->run;
	const struct process *process = run_main_process(run);
	double allocations = (double)profile->total[METRIC_ALLOCS];

	fprintf(sheet->out, "profrun: %s: %s after %s", process->program, process->ending_text,
		units_time((double)run->elapsed_ns).text);
	if (run->processes.count > 1)
		fprintf(sheet->out, " (%s processes)", units_count((double)run->processes.count).text);
	fprintf(sheet->out, "%s\n  total: %s of CPU", run->was_paused ? "; pauses are left out" : "",
		units_time((double)profile->total[METRIC_TIME]).text);
	if (!profile_lacks(profile, METRIC_BYTES, BY_STACK))
		fprintf(sheet->out, ", %s in %s allocation%s, peak heap %s",
			units_bytes((double)profile->total[METRIC_BYTES]).text, units_count(allocations).text,
			units_plural(allocations),
			units_rough(profile->estimated[METRIC_PEAK], (double)run->largest_peak, units_bytes).text);
	if (run->rss.mapped > run->largest_peak && run->rss.mapped > run->rss.total / 4)
		fprintf(sheet->out, ", %s mapped", units_bytes((double)run->rss.mapped).text);
	if (!profile_lacks(profile, METRIC_LOST, BY_STACK))
		fprintf(sheet->out, ", %s lost", units_bytes((double)profile->total[METRIC_LOST]).text);
	fputc('\n', sheet->out);
}

static void write_other_ranks(const struct sheet *sheet, const char *program, const char *file)
{
	const struct run *run = &sheet->profile->run;
	const char *rank = strstr(file, ".rank0.");

	if (run_main_process(run)->rank != 0 || !rank)
		return;

	char *stem = xasprintf("%.*s", (int)(rank - file), file);
	char *words[] = { clean_shell_word(program), clean_shell_word(stem),
			  clean_shell_word(rank + strlen(".rank0")) };

	fprintf(sheet->out, "  ranks: %s %s.rank*%s (the above is rank 0)\n", words[0], words[1], words[2]);
	for (size_t i = 0; i < COUNT_OF(words); i++)
		free(words[i]);
	free(stem);
}

void summary_write(FILE *out, const struct report *report, const char *const *command)
{
	struct sheet sheet = sheet_of(out, report);
	struct flat *flat = flat_build(sheet.profile, FLAT_CENTRES, FLAT_EVERY_METRIC);
	size_t count = 0;

	write_totals(&sheet);
	if (sheet.profile->total[METRIC_TICKS] >= TICKS_FOR_LEADERS)
		write_leaders(&sheet, flat, METRIC_TIME, "time:");
	write_leaders(&sheet, flat, METRIC_BYTES, "alloc:");
	write_leaders(&sheet, flat, METRIC_LOST, "lost:");
	write_leaders(&sheet, flat, METRIC_WAIT, "wait:");
	flat_destroy(flat);
	vec_each(warning, &sheet.profile->warnings)
		sheet_say(&sheet, "  warning: %s", *warning);
	fputs("  more: ", out);
	for (; command[count]; count++) {
		char *word = clean_shell_word(command[count]);

		fprintf(out, " %s", word);
		free(word);
	}
	fputc('\n', out);
	write_other_ranks(&sheet, command[0], command[count - 1]);
}
