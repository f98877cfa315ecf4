#include "cli/options.h"

#include <string.h>

#include "base/alloc.h"
#include "shared/values.h"

static const char *format_choice(size_t index)
{
	return formats[index].name;
}

const char *cli_metric_choice(size_t index)
{
	return index < METRIC_CHOICES ? metric_specs[index].name : nullptr;
}

static const char *by_choice(size_t index)
{
	return index < BY_COUNT ? by_names[index] : nullptr;
}

static const char *folding_choice(size_t index)
{
	return (const char *[]){ "fold", "keep", nullptr }[index];
}

static const char *control_choice(size_t index)
{
	return (const char *[]){ "start", "stop", "census", "mark=LABEL", nullptr }[index];
}

const char *cli_option_choice(size_t index)
{
	return cli_options[index].name;
}

char *cli_choices_text(const char *(*choice)(size_t index), uint32_t mask)
{
	char *text = xstrdup("");

	for (size_t i = 0; choice(i); i++) {
		if (!(mask >> i & 1))
			continue;

		bool last = !choice(i + 1) || !(mask >> (i + 1));
		char *longer = xasprintf("%s%s%s", text, !*text ? "" : last ? " or " : ", ", choice(i));

		free(text);
		text = longer;
	}
	return text;
}

int cli_choice_near(const char *(*choice)(size_t index), const char *text, size_t length, size_t edits)
{
	int nearest = -1;

	for (size_t i = 0, best = edits + 1; choice(i); i++) {
		size_t distance = value_distance(text, length, choice(i));

		if (distance < best && distance < length) {
			nearest = (int)i;
			best = distance;
		}
	}
	return nearest;
}

static void *field_of(const struct setting *setting)
{
	return (char *)setting->request + setting->option->slot;
}

static bool expected(const struct setting *setting, const char *what, struct error *err)
{
	return error_set(err, "--%s takes %s, not '%s'", setting->option->name, what, setting->text);
}

/* Moves past the spaces at the start, and returns the length without those at the end. */
static size_t trim(const char **text, size_t length)
{
	for (; length && **text == ' '; length--)
		++*text;
	while (length && (*text)[length - 1] == ' ')
		length--;
	return length;
}

static bool parse_choice(const struct setting *setting, struct error *err)
{
	const char *(*choice)(size_t) = setting->option->choice, *text = setting->text;
	size_t length = trim(&text, strlen(text));
	int index = cli_choice_near(choice, text, length, 0);

	if (index >= 0) {
		*(unsigned *)field_of(setting) = (unsigned)index;
		return true;
	}

	char *choices = cli_choices_text(choice, UINT32_MAX);

	index = cli_choice_near(choice, text, length, SLIP);
	if (index >= 0)
		error_set(err, "there is no --%s=%s; did you mean %s? It takes %s", setting->option->name,
			  setting->text, choice((size_t)index), choices);
	else
		expected(setting, choices, err);
	free(choices);
	return false;
}

static bool parse_switch(const struct setting *setting, struct error *err)
{
	return value_switch(setting->text ? setting->text : "yes", field_of(setting)) ||
	       expected(setting, "yes or no", err);
}

static bool parse_path(const struct setting *setting, struct error *err)
{
	*(const char **)field_of(setting) = setting->text;
	return *setting->text || expected(setting, "a path", err);
}

static bool parse_paths(const struct setting *setting, struct error *err)
{
	vec_push((struct words *)field_of(setting), setting->text);
	return *setting->text || expected(setting, "a path", err);
}

/* A comma in the brackets of a C++ or Rust name separates nothing. */
static const char *end_of_name(const char *text)
{
	for (int depth = 0; *text && (*text != ',' || depth); text++)
		if (strchr("(<[{", *text))
			depth++;
		else if (depth && strchr(")>]}", *text))
			depth--;
	return text;
}

static bool parse_names(const struct setting *setting, struct error *err)
{
	for (const char *name = setting->text, *end;; name = end + 1) {
		end = end_of_name(name);

		size_t length = trim(&name, (size_t)(end - name));

		if (!length)
			return expected(setting, "names, separated by commas", err);
		vec_push((struct words *)field_of(setting), arena_copy(&setting->request->copies, name, length));
		if (!*end)
			return true;
	}
}

static bool parse_time(const struct setting *setting, struct error *err)
{
	return value_duration(setting->text, field_of(setting)) ||
	       expected(setting, "a time since the start, such as 1.5 or 200ms", err);
}

static bool parse_top(const struct setting *setting, struct error *err)
{
	return (value_count(setting->text, field_of(setting)) && *(size_t *)field_of(setting)) ||
	       expected(setting, "a number of rows, from 1 up", err);
}

static bool parse_width(const struct setting *setting, struct error *err)
{
	uint64_t width;

	if (!value_count(setting->text, &width) || (width && width < NARROWEST))
		return expected(setting, "a number of columns from 20 up, or 0 for no limit", err);
	*(size_t *)field_of(setting) = width ? width : SIZE_MAX;
	return true;
}

static bool parse_percent(const struct setting *setting, struct error *err)
{
	char *end;
	double percent = strtod(setting->text, &end);

	if (end == setting->text || end[strspn(end, " %")] || !(percent >= 0 && percent <= 100))
		return expected(setting, "a percentage from 0 to 100, such as 0.5 or 2%", err);
	*(double *)field_of(setting) = percent / 100;
	return true;
}

static bool parse_condition(const struct setting *setting, struct error *err)
{
	struct condition condition;

	if (!condition_parse(setting->text, &condition, err))
		return false;
	vec_push(&setting->request->conditions, condition);
	return true;
}

static bool parse_view(const struct setting *setting, struct error *err)
{
	setting->request->report.view = (enum view)setting->option->slot;
	setting->request->report.function = setting->text;
	if (setting->text && !setting->option->value)
		return expected(setting, "no value", err);
	return !setting->text || *setting->text || expected(setting, "the name of a function", err);
}

static bool parse_action(const struct setting *setting, struct error *err)
{
	setting->request->action = (enum action)setting->option->slot;
	if (setting->request->action == ACTION_CONTROL)
		return control_parse(setting->text, &setting->request->control, err);
	return !setting->text || expected(setting, "no value", err);
}

#define FIELD(name) offsetof(struct request, name)
#define ROW(...) { .name = __VA_ARGS__ }

// clang-format off
const struct cli_option cli_options[] = {
	ROW("format", 'f', "FORMAT", parse_choice, FIELD(format_index), TAKES_OUTPUT,
	    "what to write", format_choice, .heading = "Output"),
	ROW("output", 'o', "FILE", parse_path, FIELD(output), TAKES_OUTPUT,
	    "write to FILE; a name like x.html also picks the format"),
	ROW("metric", 'm', "METRIC", parse_choice, FIELD(query.metric), TAKES_METRIC,
	    "the cost to show", cli_metric_choice),
	ROW("by", 0, "KEY", parse_choice, FIELD(query.by), TAKES_BY, "break the cost down", by_choice),

	ROW("callers", 0, "[FUNCTION]", parse_view, VIEW_CALLERS, TAKES_VIEWS,
	    "who calls the costly functions, or this one", .heading = "Views"),
	ROW("lines", 0, nullptr, parse_view, VIEW_LINES, TAKES_VIEWS, "totals by source line"),
	ROW("annotate", 0, "FUNCTION", parse_view, VIEW_SOURCE, TAKES_VIEWS, "its source, with each line's cost"),
	ROW("growth", 0, nullptr, parse_view, VIEW_GROWTH, TAKES_VIEWS, "rank stacks by how steadily their heap rises"),
	ROW("top", 'n', "N", parse_top, FIELD(report.top), TAKES_TOP, "show at most N rows or bands"),
	ROW("threshold", 't', "PERCENT", parse_percent, FIELD(report.threshold), TAKES_THRESHOLD,
	    "show what has this share of the cost, or more"),
	ROW("detailed", 'P', nullptr, parse_switch, FIELD(report.detailed), TAKES_DETAIL,
	    "add raw ticks and bytes, errors, and every process"),
	ROW("all", 'a', nullptr, parse_switch, FIELD(query.all), TAKES_FILTERS,
	    "prune nothing, and show the built-in centres"),
	ROW("recursion", 0, "HOW", parse_choice, FIELD(recursion), TAKES_RECURSION,
	    "recursive calls in the tree", folding_choice),
	ROW("wrappers", 0, "HOW", parse_choice, FIELD(wrappers), TAKES_FILTERS,
	    "allocator wrappers", folding_choice),
	ROW("width", 'w', "COLUMNS", parse_width, FIELD(report.width), TAKES_WIDTH,
	    "cut names to fit this width; 0 cuts nothing"),

	ROW("focus", 0, "NAMES", parse_names, FIELD(focus), TAKES_FILTERS,
	    "only stacks through these functions or modules", .heading = "Filters (NAMES are patterns, such as main,'parse_*')"),
	ROW("ignore", 0, "NAMES", parse_names, FIELD(ignore), TAKES_FILTERS, "leave out the stacks through these"),
	ROW("subsume", 0, "NAMES", parse_names, FIELD(subsume), TAKES_FILTERS, "charge these to their callers"),
	ROW("thread", 0, "NAMES", parse_names, FIELD(threads), TAKES_FILTERS,
	    "only these threads: name, start routine or id"),
	ROW("process", 0, "NAMES", parse_names, FIELD(processes), TAKES_FILTERS,
	    "only these processes: program, pid or rankN"),
	ROW("at", 0, "SECS", parse_time, FIELD(query.to_ns), TAKES_OUTPUT, "the live heap at this moment"),
	ROW("from", 0, "SECS", parse_time, FIELD(query.from_ns), TAKES_OUTPUT,
	    "what grew since then; time too, with a timeline"),
	ROW("to", 0, "SECS", parse_time, FIELD(query.to_ns), TAKES_OUTPUT, "the same, up to then"),

	ROW("base", 'b', "FILE", parse_paths, FIELD(bases), TAKES_BASE,
	    "show what changed since this profile", .heading = "Comparison"),
	ROW("fail-if", 0, "CONDITION", parse_condition, 0, TAKES_OUTPUT,
	    "exit with 3 if it holds: 'bytes>+10%', 'peak>100MB', 'parse:time>+50ms'"),

	ROW("full-names", 0, nullptr, parse_switch, FIELD(symbols.full_names), TAKES_FILTERS,
	    "do not shorten C++ and Rust names", .heading = "Names"),
	ROW("debug-dir", 0, "DIR", parse_paths, FIELD(debug_dirs), TAKES_FILTERS,
	    "look here first for binaries and debug files"),
	ROW("sysroot", 0, "DIR", parse_path, FIELD(symbols.sysroot), TAKES_FILTERS,
	    "where the profiled machine's files are"),
	ROW("source-dir", 0, "DIR", parse_path, FIELD(report.source_dir), TAKES_VIEWS,
	    "where --annotate finds sources that have moved"),
	ROW("debuginfod", 0, nullptr, parse_switch, FIELD(symbols.debuginfod), TAKES_FILTERS,
	    "fetch debug files from DEBUGINFOD_URLS"),

	ROW("watch", 0, nullptr, parse_action, ACTION_WATCH, 0,
	    "a live top of a running program", .heading = "In place of a report"),
	ROW("control", 0, "COMMAND", parse_action, ACTION_CONTROL, 0, "steer a running program", control_choice),
	ROW("summary", 0, nullptr, parse_action, ACTION_SUMMARY, 0, "the few lines that profrun ends with"),
	ROW("completion", 0, nullptr, parse_action, ACTION_COMPLETION, 0, "print the completion script for bash"),
	ROW("help", 'h', nullptr, parse_action, ACTION_HELP, 0, "print this help"),
	ROW("version", 'V', nullptr, parse_action, ACTION_VERSION, 0, "print the version"),
	{},
};
// clang-format on

static_assert(COUNT_OF(cli_options) <= MOST_OPTIONS, "request.given has a bit for each option");

bool cli_option_given(const struct request *request, const char *name)
{
	for (size_t i = 0; cli_options[i].name; i++)
		if (!strcmp(cli_options[i].name, name))
			return request->given >> i & 1;
	abort();
}

bool cli_option_is_view(const struct cli_option *option)
{
	return option->parse == parse_view;
}

bool cli_option_is_action(const struct cli_option *option)
{
	return option->parse == parse_action;
}
