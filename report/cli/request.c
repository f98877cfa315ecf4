#include "cli/request.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cli/options.h"
#include "cli/settle.h"
#include "shared/layout.h"
#include "shared/options.h"

enum { FIRST_LONG_CODE = 256, OPERAND = 1 };

struct getopt_table {
	struct option longs[MOST_OPTIONS];
	char letters[2 * MOST_OPTIONS];
};

static void fill_getopt_table(struct getopt_table *table)
{
	char *letter = stpcpy(table->letters, "-:");

	for (int i = 0; cli_options[i].name; i++) {
		const struct cli_option *option = &cli_options[i];
		bool required = option->value && *option->value != '[';

		table->longs[i] = (struct option){ option->name, required ? required_argument : optional_argument,
						   nullptr, FIRST_LONG_CODE + i };
		if (option->letter)
			*letter++ = option->letter;
		if (option->letter && required)
			*letter++ = ':';
	}
}

static const struct cli_option *option_of_code(int code)
{
	const struct cli_option *option = cli_options;

	if (code >= FIRST_LONG_CODE)
		return option + (code - FIRST_LONG_CODE);
	while (option->letter != code)
		option++;
	return option;
}

static bool refuse_long_option(const char *name, struct error *err)
{
	int length = (int)strcspn(name, "="), near = cli_choice_near(cli_option_choice, name, (size_t)length, SLIP);
	const char *completed = nullptr;

	if (option_find(name, (size_t)length) && strncasecmp(name, "output", (size_t)length) != 0)
		return error_set(err, "--%.*s is an option of profrun, which records the profile", length, name);
	for (const struct cli_option *option = cli_options; option->name && length; option++) {
		if (strncmp(option->name, name, (size_t)length) != 0)
			continue;
		if (completed)
			return error_set(err, "--%.*s could be --%s or --%s", length, name, completed, option->name);
		completed = option->name;
	}
	if (near >= 0)
		return error_set(err, "there is no option --%.*s; did you mean --%s?", length, name,
				 cli_options[near].name);
	return error_set(err, "there is no option --%.*s", length, name);
}

/* In `--callers parse app.prof.raw`, getopt takes the function for a file. */
static bool take_function(struct request *request, char **argv)
{
	if (request->report.view != VIEW_CALLERS || request->report.function ||
	    strcmp(argv[optind - 2], "--callers") != 0 || strstr(optarg, RAW_SUFFIX) || access(optarg, F_OK) == 0)
		return false;
	request->report.function = optarg;
	return true;
}

/* getopt reads `-top` as `-t op`. */
static bool lacks_a_dash(const char *word)
{
	return word[0] == '-' && word[1] != '-' &&
	       cli_choice_near(cli_option_choice, word + 1, strcspn(word + 1, "="), 0) >= 0;
}

static bool take_option(struct request *request, int code, char **argv, struct error *err)
{
	if (code == OPERAND) {
		if (!take_function(request, argv))
			vec_push(&request->files, optarg);
		return true;
	}
	if (code == '?')
		return optopt ? error_set(err, "there is no option -%c", optopt)
			      : refuse_long_option(argv[optind - 1] + 2, err);
	if (code == ':')
		return error_set(err, "--%s needs a value: %s", option_of_code(optopt)->name,
				 option_of_code(optopt)->value);

	struct setting setting = { option_of_code(code), optarg, request };

	request->given |= 1ULL << (setting.option - cli_options);
	return setting.option->parse(&setting, err);
}

static struct patterns patterns_of(const struct words *words)
{
	return (struct patterns){ words->items, words->count };
}

static void carry_over(struct request *request)
{
	struct query *query = &request->query;

	query->focus = patterns_of(&request->focus);
	query->ignore = patterns_of(&request->ignore);
	query->subsume = patterns_of(&request->subsume);
	query->threads = patterns_of(&request->threads);
	query->processes = patterns_of(&request->processes);
	query->keep_recursion = request->recursion;
	query->keep_wrappers = request->wrappers;
	query->has_from = cli_option_given(request, "from");
	query->has_to = cli_option_given(request, "to") || cli_option_given(request, "at");
	request->report.metric_given = cli_option_given(request, "metric");
	request->symbols.debug_dirs = request->debug_dirs.items;
	request->symbols.debug_dir_count = request->debug_dirs.count;
}

bool request_parse(struct request *request, int argc, char **argv, struct error *err)
{
	struct getopt_table table = {};

	*request = (struct request){ .program = argv[0], .report.threshold = -1 };
	fill_getopt_table(&table);
	optind = 0;
	for (int code, next = 1; (code = getopt_long(argc, argv, table.letters, table.longs, nullptr)) != -1;
	     next = optind) {
		if (lacks_a_dash(argv[next]))
			return error_set(err, "there is no option %s; did you mean -%s?", argv[next], argv[next]);
		if (!take_option(request, code, argv, err))
			return false;
		if (request->action >= ACTION_HELP)
			return true;
	}
	for (; optind < argc; optind++)
		vec_push(&request->files, argv[optind]);
	carry_over(request);
	return settle_request(request, err);
}

void request_free(struct request *request)
{
	struct words *lists[] = { &request->files,   &request->bases,	&request->focus,     &request->ignore,
				  &request->subsume, &request->threads, &request->processes, &request->debug_dirs };

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		vec_free(lists[i]);
	vec_free(&request->conditions);
	arena_free(&request->copies);
}
