#include "cli/actions.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "cli/help.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/settle.h"
#include "model/pruned.h"
#include "shared/values.h"
#include "text/text.h"

enum { PIPED_WIDTH = 120 };

struct loader {
	const struct request *request;
	struct symbolizer *symbolizer;
};

static struct profile *load(const struct loader *loader, const struct words *files, struct error *err)
{
	return profile_load(files->items, files->count, &loader->request->query, loader->symbolizer, err);
}

static struct profile *load_again(void *context, struct error *err)
{
	const struct loader *loader = context;

	return load(loader, &loader->request->files, err);
}

static size_t text_width(const struct request *request, FILE *out)
{
	const char *columns = getenv("COLUMNS");
	struct winsize terminal;
	uint64_t width;

	if (request->report.width)
		return request->report.width;
	if (ioctl(fileno(out), TIOCGWINSZ, &terminal) == 0 && terminal.ws_col >= NARROWEST)
		return terminal.ws_col;
	if (request->query.all || request->symbols.full_names)
		return SIZE_MAX;
	return columns && value_count(columns, &width) && width >= NARROWEST ? width : PIPED_WIDTH;
}

static void warn_of(const struct profile *profile, const char *prefix)
{
	vec_each(warning, &profile->warnings)
		fprintf(stderr, "prof-report: warning: %s%s\n", prefix, *warning);
}

/* A comparison lists only the centres that have a cost, and needs the others to match them. */
static bool needs_pruning(const struct request *request, const struct report *report)
{
	const struct query *query = &request->query;

	return request->format->traits & LISTS_NAMES && !report->base &&
	       (query->focus.count || query->ignore.count || query->subsume.count || query->threads.count ||
		query->cut_wrappers);
}

static bool write_report(const struct request *request, struct report report, struct error *err)
{
	const struct format *format = request->format;
	struct output output;

	if (!(format->traits & SHOWS_WARNINGS))
		warn_of(report.profile, "");
	if (report.base)
		warn_of(report.base, "in the base: ");
	if (!(format->traits & TAKES_BASE))
		report.base = nullptr;
	if (!output_open(&output, request->output, err))
		return false;
	if (format->traits & TAKES_VIEWS || format->write == stats_write)
		report.width = text_width(request, output.stream);

	struct profile *pruned = needs_pruning(request, &report) ? pruned_build(report.profile) : nullptr;

	report.profile = pruned ?: report.profile;

	bool written = format->write(output.stream, &report, err);

	pruned_destroy(pruned);
	return output_close(&output, written, err);
}

static enum status check_conditions(const struct request *request, const struct report *report, struct error *err)
{
	enum status status = STATUS_OK;

	vec_each(condition, &request->conditions) {
		struct verdict verdict;

		if (!condition_check(condition, report->base, report->profile, &verdict, err))
			return STATUS_BAD_INPUT;
		if (verdict.holds || verdict.within_noise)
			verdict_write(stderr, report, condition, &verdict);
		if (verdict.holds)
			status = STATUS_CONDITION_HOLDS;
	}
	return status;
}

static enum status make_report(const struct loader *loader, struct error *err)
{
	const struct request *request = loader->request;
	struct profile *profile = nullptr, *base = nullptr;
	struct report report = request->report;
	enum status status = STATUS_BAD_INPUT;

	if (!output_allowed(request->output, request->format->traits & IS_BINARY, err))
		return STATUS_USAGE;
	if (request->bases.count) {
		report.base = base = load(loader, &request->bases, err);
		if (!base || !settle_profile(request, base, err))
			goto out;
	}
	report.profile = profile = load(loader, &request->files, err);
	if (profile && settle_profile(request, profile, err) && settle_pair(base, profile, err) &&
	    write_report(request, report, err))
		status = check_conditions(request, &report, err);
out:
	profile_destroy(profile);
	profile_destroy(base);
	return status;
}

static bool summarise(const struct loader *loader, struct error *err)
{
	const struct request *request = loader->request;
	struct profile *profile = load(loader, &request->files, err);
	struct report report = { .profile = profile, .width = text_width(request, stdout) };
	struct words command = {};

	if (!profile)
		return false;
	vec_push(&command, request->program);
	vec_each(file, &request->files) {
		if (**file == '-' && command.count == 1)
			vec_push(&command, "--");
		vec_push(&command, *file);
	}
	vec_push(&command, nullptr);
	summary_write(stdout, &report, command.items);
	vec_free(&command);
	profile_destroy(profile);
	return true;
}

static enum status read_profiles(const struct request *request, struct error *err)
{
	struct loader loader = { request, symbolizer_create(&request->symbols) };
	enum status status;

	if (request->action == ACTION_REPORT)
		status = make_report(&loader, err);
	else if (request->action == ACTION_WATCH)
		status = watch_run(load_again, &loader, err) ? STATUS_OK : STATUS_BAD_INPUT;
	else
		status = summarise(&loader, err) ? STATUS_OK : STATUS_BAD_INPUT;
	symbolizer_destroy(loader.symbolizer);
	return status;
}

/* One rank that has ended must not keep the command from the others. */
static enum status control(const struct request *request, struct error *err)
{
	enum status status = STATUS_OK;

	vec_each(file, &request->files)
		if (!control_send(*file, &request->control, err))
			status = STATUS_BAD_INPUT;
	return status;
}

enum status actions_run(const struct request *request, struct error *err)
{
	switch (request->action) {
	case ACTION_HELP:
		help_write(stdout);
		return STATUS_OK;
	case ACTION_VERSION:
		puts("prof-report (libprof) " PROF_VERSION);
		return STATUS_OK;
	case ACTION_COMPLETION:
		completion_write(stdout);
		return STATUS_OK;
	case ACTION_CONTROL:
		return control(request, err);
	default:
		return read_profiles(request, err);
	}
}
