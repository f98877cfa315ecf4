#include "cli/settle.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "cli/options.h"

#define LEVELS (METRIC_BIT(METRIC_LIVE) | METRIC_BIT(METRIC_MAPPED))
#define HEAP                                                                                                           \
	(METRIC_BIT(METRIC_BYTES) | METRIC_BIT(METRIC_ALLOCS) | METRIC_BIT(METRIC_LIVE) | METRIC_BIT(METRIC_PEAK) |    \
	 METRIC_BIT(METRIC_LOST))

enum { SUMMARY_DWARF_BYTES = 64 << 20 };

static const struct {
	uint32_t metrics;
	enum metric usual;
} breakdowns[BY_COUNT] = {
	[BY_STACK] = { EVERY_METRIC, METRIC_TIME },
	[BY_SITE] = { EVERY_METRIC, METRIC_BYTES },
	[BY_MODULE] = { EVERY_METRIC, METRIC_TIME },
	[BY_TYPE] = { HEAP, METRIC_PEAK },
	[BY_SIZE] = { HEAP | METRIC_BIT(METRIC_MAPPED), METRIC_BYTES },
	[BY_KIND] = { EVERY_METRIC & ~METRIC_BIT(METRIC_TIME) & ~METRIC_BIT(METRIC_MAPPED), METRIC_BYTES },
	[BY_THREAD] = { EVERY_METRIC, METRIC_TIME },
	[BY_AGE] = { HEAP & ~METRIC_BIT(METRIC_LOST), METRIC_BYTES },
	[BY_RETAINER] = { METRIC_BIT(METRIC_LIVE) | METRIC_BIT(METRIC_LOST), METRIC_LIVE },
};

/* The length of the longest of the format's patterns that the name matches, or 0. */
static size_t match_length(const struct format *format, const char *path)
{
	char *patterns = xstrdup(format->files ? format->files : ""), *rest = patterns;
	size_t longest = 0;

	for (const char *pattern; (pattern = strsep(&rest, " "));)
		if (fnmatch(pattern, basename(path), FNM_CASEFOLD) == 0 && strlen(pattern) > longest)
			longest = strlen(pattern);
	free(patterns);
	return longest;
}

static const struct format *format_of_file(const char *path)
{
	const struct format *best = formats;

	for (const struct format *format = formats; format->name; format++)
		if (match_length(format, path) > match_length(best, path))
			best = format;
	return best;
}

static void choose_format(struct request *request)
{
	request->format = &formats[request->format_index];
	if (!request->output)
		return;
	if (!cli_option_given(request, "format"))
		request->format = format_of_file(request->output);
	else if (!strcmp(request->format->name, "stats") && fnmatch("*.json", request->output, FNM_CASEFOLD) == 0)
		while (strcmp(request->format->name, "stats-json") != 0)
			request->format++;
}

/* The option of this kind that was given, if any. Fails if there are two. */
static bool at_most_one(const struct request *request, bool (*of_kind)(const struct cli_option *), const char **name,
			struct error *err)
{
	*name = nullptr;
	for (size_t i = 0; cli_options[i].name; i++) {
		if (!(request->given >> i & 1) || !of_kind(&cli_options[i]))
			continue;
		if (*name)
			return error_set(err, "--%s and --%s cannot be used together", *name, cli_options[i].name);
		*name = cli_options[i].name;
	}
	return true;
}

static uint32_t traits_of(const struct request *request)
{
	if (request->action == ACTION_CONTROL)
		return 0;
	if (request->action != ACTION_REPORT)
		return TAKES_FILTERS | (request->action == ACTION_WATCH ? TAKES_METRIC : TAKES_WIDTH);
	return request->format->traits | TAKES_FILTERS | TAKES_OUTPUT | (request->format->metrics ? TAKES_METRIC : 0) |
	       (request->conditions.count ? TAKES_BASE : 0);
}

static bool check_traits(const struct request *request, struct error *err)
{
	const char *action;

	if (!at_most_one(request, cli_option_is_action, &action, err))
		return false;
	for (size_t i = 0; cli_options[i].name; i++) {
		const struct cli_option *option = &cli_options[i];
		bool is_default = option->needs == TAKES_BY && request->query.by == BY_STACK;

		if (request->given >> i & 1 && option->needs & ~traits_of(request) && !is_default)
			return error_set(err, "--%s does not apply to --%s%s", option->name,
					 action ? action : "format=", action ? "" : request->format->name);
	}
	return true;
}

static bool check_pairs(const struct request *request, struct error *err)
{
	static const char *const exclusive[][2] = {
		{ "at", "from" },	{ "at", "to" },	      { "at", "growth" },    { "by", "callers" },
		{ "by", "lines" },	{ "by", "annotate" }, { "base", "callers" }, { "base", "lines" },
		{ "base", "annotate" }, { "base", "growth" },
	};
	const struct query *query = &request->query;
	bool over_time = query_cuts(query) || request->report.view == VIEW_GROWTH;
	const char *view;

	for (size_t i = 0; i < COUNT_OF(exclusive); i++)
		if (cli_option_given(request, exclusive[i][0]) && cli_option_given(request, exclusive[i][1]))
			return error_set(err, "--%s and --%s cannot be used together", exclusive[i][0],
					 exclusive[i][1]);
	if (request->bases.count && query->by != BY_STACK && request->format->traits & TAKES_BASE)
		return error_set(err, "--base compares functions, so it cannot be used with --by=%s",
				 by_names[query->by]);
	if (request->report.source_dir && request->report.view != VIEW_SOURCE)
		return error_set(err, "--source-dir applies only to --annotate");
	if (query->has_from && query->has_to && query->from_ns >= query->to_ns)
		return error_set(err, "--from must be earlier than --to");
	if (query->by == BY_RETAINER && over_time)
		return error_set(err, "retainers are found once, at exit, so --by=retainer shows no other moment");
	vec_each(condition, &request->conditions)
		if (condition->of_change && !request->bases.count)
			return error_set(err, "--fail-if '%s' is about a change, so it needs --base", condition->text);
	return at_most_one(request, cli_option_is_view, &view, err);
}

/* Narrows the metrics that are possible to those that one option allows. */
static bool narrow(const struct request *request, uint32_t *possible, uint32_t allowed, const char *option,
		   const char *value, struct error *err)
{
	char *names = cli_choices_text(cli_metric_choice, allowed);
	bool given = request->report.metric_given;

	*possible &= allowed;
	if (!allowed)
		error_set(err, "--%s%s covers the whole run, so --at, --from and --to do not apply", option, value);
	else if (!*possible && given)
		error_set(err, "--%s%s goes with --metric=%s, not with %s", option, value, names,
			  metric_specs[request->query.metric].name);
	else if (!*possible)
		error_set(err, "--%s%s goes with --metric=%s, which the other options rule out", option, value, names);
	free(names);
	return *possible;
}

static bool possible_metrics(const struct request *request, uint32_t *possible, struct error *err)
{
	const struct query *query = &request->query;
	bool cuts = query_cuts(query), at = cli_option_given(request, "at");
	const char *cutter = at ? "at" : query->has_from ? "from" : "to";

	*possible = request->report.metric_given ? METRIC_BIT(query->metric) : EVERY_METRIC;
	if ((request->format->metrics || cuts) &&
	    !narrow(request, possible, request->format->metrics, "format=", request->format->name, err))
		return false;
	if (!narrow(request, possible, breakdowns[query->by].metrics, "by=", by_names[query->by], err))
		return false;
	if (request->report.view == VIEW_GROWTH && !narrow(request, possible, LEVELS, "growth", "", err))
		return false;
	return !cuts || narrow(request, possible, LEVELS | (at ? 0 : METRIC_BIT(METRIC_TIME)), cutter, "", err);
}

static bool choose_metric(struct request *request, struct error *err)
{
	enum metric usual = breakdowns[request->query.by].usual;
	uint32_t possible;

	if (!possible_metrics(request, &possible, err))
		return false;
	if (!(possible & METRIC_BIT(usual)))
		usual = possible & METRIC_BIT(METRIC_LIVE) ? METRIC_LIVE : (enum metric)__builtin_ctz(possible);
	request->query.metric = usual;
	return true;
}

static bool check_folder(const char *path, const char *option, struct error *err)
{
	struct stat folder;

	if (path && (stat(path, &folder) != 0 || !S_ISDIR(folder.st_mode)))
		return error_set(err, "--%s takes a directory, and %s is none", option, path);
	return true;
}

static bool check_paths(const struct request *request, struct error *err)
{
	if (!request->files.count)
		return error_set(err, "name a profile to read; `profrun PROGRAM` records PROGRAM.prof.raw");
	if (request->output && !cli_option_given(request, "format") &&
	    fnmatch("*.@(svg|png|pdf|ps)", request->output, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
		return error_set(
			err,
			"no format is a picture: write NAME.html, NAME.folded for flamegraph.pl, or NAME.hp for hp2ps");
	vec_each(folder, &request->debug_dirs)
		if (!check_folder(*folder, "debug-dir", err))
			return false;
	return check_folder(request->symbols.sysroot, "sysroot", err) &&
	       check_folder(request->report.source_dir, "source-dir", err);
}

bool settle_request(struct request *request, struct error *err)
{
	struct query *query = &request->query;

	choose_format(request);
	if (!check_traits(request, err) || !check_pairs(request, err) || !choose_metric(request, err))
		return false;

	uint32_t traits = request->format->traits;

	if (request->report.view == VIEW_COSTS && cli_option_given(request, "by"))
		request->report.view = VIEW_BREAKDOWN;
	query->cut_wrappers = traits & WHOLE_STACKS && query->by == BY_STACK && cli_option_given(request, "wrappers");
	query->with_timeline = traits & NEEDS_TIMELINE;
	query->with_history = traits & NEEDS_HISTORY || request->report.view == VIEW_GROWTH ||
			      (traits & TAKES_VIEWS && query->has_from);
	request->symbols.dwarf_limit = request->action == ACTION_SUMMARY ? SUMMARY_DWARF_BYTES : 0;
	return check_paths(request, err);
}

bool settle_profile(const struct request *request, struct profile *profile, struct error *err)
{
	struct query *query = &profile->query;

	if (query_cuts(query) && query->metric == METRIC_TIME && !profile->run.has_timeline) {
		if (request->report.metric_given || !(request->format->metrics & METRIC_BIT(METRIC_LIVE)))
			return error_set(err, "--from and --to cut time only in a profile recorded with --timeline");
		query->metric = METRIC_LIVE;
	}

	const char *lack = profile_lacks(profile, query->metric, query->by);

	return !lack || error_set(err, "%s", lack);
}

bool settle_pair(const struct profile *base, const struct profile *profile, struct error *err)
{
	if (base && query_cuts(&profile->query) && base->run.has_timeline != profile->run.has_timeline)
		return error_set(err, "--at, --from and --to would cut the time of one side alone; record both with "
				      "--timeline, or neither");
	return true;
}
