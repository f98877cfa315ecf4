/* Random command lines on a random profile: each is refused with a reason, or gives a report that fits its width. */
#include <locale.h>
#include <string.h>

#include "base/alloc.h"
#include "cli/actions.h"
#include "forge.h"
#include "text/columns.h"
#include "unit.h"

enum { SEEDS = 3, COMMANDS = 120, STACKS = 60, CENSUSES = 5, WIDTH = 80, TAB_WIDTH = 8 };

static const char *const options[] = {
	"--format=stats",
	"--format=hp",
	"--metric=bytes",
	"--metric=allocs",
	"--metric=live",
	"--metric=peak",
	"--metric=mapped",
	"--metric=wait",
	"--by=stack",
	"--by=site",
	"--by=module",
	"--by=type",
	"--by=size",
	"--by=kind",
	"--by=thread",
	"--by=age",
	"--callers",
	"--callers=b",
	"--lines",
	"--growth",
	"--top=1",
	"--top=7",
	"--threshold=0",
	"--threshold=100",
	"--all",
	"--recursion=keep",
	"--focus=a",
	"--ignore=*",
	"--subsume=b",
	"--at=0.25",
	"--from=0.15",
	"--to=0.35",
	"--from=9",
	"--base=old",
	"--fail-if=bytes>1TB",
	"old",
};

static void write_random_profile(const char *path, unsigned seed)
{
	static const char *const names[] = {
		"a", "b", "c", "日本語", "\033[2J\n", "a name that goes on and on, well past the width of any terminal"
	};
	struct forge forge = forge_start("app", 1);

	for (uint64_t i = 1; i <= CENSUSES; i++)
		forge_census(&forge, i * 100 * MS, 0);
	for (size_t i = 0; i < STACKS; i++) {
		char stack[4096] = "main", *end = stack + strlen(stack);
		int64_t bytes = 1 + rand_r(&seed) % 100000;

		for (int depth = rand_r(&seed) % 30; depth > 0; depth--)
			end = stpcpy(stpcpy(end, ";"), names[rand_r(&seed) % COUNT_OF(names)]);
		forge_time(&forge, stack, (uint64_t)(rand_r(&seed) % 3) * 4 * MS);
		forge_row(&forge, stack,
			  (struct raw_row){ .key = { .measure = RAW_HEAP, .size_class = i % 20 },
					    .amount = (uint64_t)bytes * 2,
					    .count = 2,
					    .live = bytes,
					    .live_count = 1,
					    .census = i % CENSUSES });
	}
	forge_finish(&forge, path);
}

static void assert_report_fits(const char *command)
{
	FILE *file = fopen("report", "r");
	char line[4096];
	size_t lines = 0;

	ck_assert_ptr_nonnull(file);
	for (; fgets(line, sizeof(line), file); lines++) {
		size_t width = columns_of(line) - 1 + (*line == '\t' ? TAB_WIDTH - 1 : 0);

		ck_assert_msg(width <= WIDTH && !strchr(line, '\033'), "%s: %s", command, line);
	}
	ck_assert_msg(lines > 3, "%s", command);
	fclose(file);
}

static enum status run_random_command(unsigned *seed)
{
	const char *argv[8] = { "prof-report", "-oreport", "new" };
	int argc = 3;
	char command[200] = "", *end = command;
	struct request request;
	struct error err = { "" };

	for (int count = rand_r(seed) % 4; count > 0; count--) {
		argv[argc] = options[rand_r(seed) % COUNT_OF(options)];
		end = stpcpy(stpcpy(end, " "), argv[argc++]);
	}
	argv[argc++] = strstr(command, "=hp") ? "--width=40" : "--width=80";

	enum status status =
		request_parse(&request, argc, (char **)argv, &err) ? actions_run(&request, &err) : STATUS_USAGE;

	if (status == STATUS_OK)
		assert_report_fits(command);
	else
		ck_assert_msg(strstr(err.message, "--"), "%s: %s", command, err.message);
	request_free(&request);
	return status;
}

START_TEST(any_command_line_is_refused_or_gives_a_report_that_fits)
{
	unsigned seed = (unsigned)_i;
	size_t reports = 0;

	setlocale(LC_CTYPE, "C.UTF-8");
	write_random_profile("old", seed + SEEDS);
	write_random_profile("new", seed);
	for (size_t i = 0; i < COMMANDS; i++)
		reports += run_random_command(&seed) == STATUS_OK;
	ck_assert_uint_gt(reports, COMMANDS / 2);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, any_command_line_is_refused_or_gives_a_report_that_fits, 0, SEEDS);
}
