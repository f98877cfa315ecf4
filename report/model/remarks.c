/* What the reader of a report should be told about it. */
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "model/load.h"

static constexpr double UNNAMED_SHARE_FOR_ADVICE = 0.1;

static const char *const loss_texts[] = {
	[RAW_LOSS_STACKS] = "costs charged to a caller, because the profile could not grow",
	[RAW_LOSS_BLOCKS] = "allocations that could not be followed to their free, for want of memory",
	[RAW_LOSS_TIMERS] = "threads that got no CPU timer, and whose time is under SYSTEM",
	[RAW_LOSS_THREADS] = "threads that could not be recorded",
	[RAW_LOSS_CENSUSES] = "records of the heap's history that found no room",
	[RAW_LOSS_SHORT_WALKS] = "stacks that end early, because the unwinder was busy",
	[RAW_LOSS_WAITS] = "calls that waited or passed a message in a signal handler, and are left out",
	[RAW_LOSS_FILTERS] = "seccomp filters that keep later programs, if there are any, from being recorded",
};

static void tell_losses(struct loader *loader)
{
	struct profile *profile = loader->profile;

	if (loader->full_errno)
		profile_warn(profile, "the profile could not grow: %s", strerror(loader->full_errno));
	for (size_t i = 0; i < COUNT_OF(loss_texts); i++) {
		/* A few short stacks in a long run change no figure. */
		bool slight = i == RAW_LOSS_SHORT_WALKS && loader->losses[i] * 100 < loader->ticks;

		if (loader->losses[i] && slight)
			profile_note(profile, "%s: %" PRIu64, loss_texts[i], loader->losses[i]);
		else if (loader->losses[i])
			profile_warn(profile, "%s: %" PRIu64, loss_texts[i], loader->losses[i]);
	}
}

static void tell_recording(struct loader *loader)
{
	struct profile *profile = loader->profile;

	profile->own_malloc = loader->flags & RAW_OWN_MALLOC;
	profile->asked_for_retainers = loader->flags & RAW_RETAINERS;
	if (profile->own_malloc)
		profile_warn(profile,
			     "%s has its own malloc (built in, a sanitizer's, or preloaded before libprof.so), so its "
			     "allocation is missing; time is recorded as usual",
			     profile->run.processes.count > 1 ? "a program of this run" : "the program");
	if (loader->sandboxed)
		profile_warn(profile,
			     "recording stopped early in %u of the processes, whose seccomp filters forbid the "
			     "profiler's system calls",
			     loader->sandboxed);
	if (loader->unmarked && profile->run.has_retainers)
		profile_warn(profile, "%u of the processes did not reach exit, and have no retainers or lost blocks",
			     loader->unmarked);
	if (profile->run.was_paused)
		profile_note(profile, "recording was paused for part of the run, which the totals leave out");
	if (loader->flags & RAW_PERF_REFUSED && loader->ticks)
		profile_note(profile,
			     "%.0f ticks a second, not %u: perf events are not allowed (kernel.perf_event_paranoid, or "
			     "a container's rules)",
			     1e9 / (double)profile->run.tick_ns, profile->run.rate_hz);
	if (loader->flags & RAW_PERF_TICKS)
		profile_note(profile, "at this rate ticks see user time alone; time in the kernel is under SYSTEM");
	if (profile->run.processes.count > 1 && profile->query.metric == METRIC_PEAK)
		profile_note(profile, "the peak adds up each process's own; they need not have come at the same time");
}

static void tell_window(struct loader *loader)
{
	struct profile *profile = loader->profile;
	const struct query *query = &profile->query;
	enum metric metric = query->metric;

	if (query->has_from && query->from_ns >= loader->end_ns)
		profile_warn(profile, "--from is past the end of the run, at %.3f s", (double)loader->end_ns / 1e9);
	else if (query->has_to && query->to_ns > loader->end_ns)
		profile_note(profile, "the profile ends at %.3f s", (double)loader->end_ns / 1e9);
	else if (query->has_to && !profile->live_ns && metric == METRIC_LIVE)
		profile_warn(profile, "no census had been taken by %.3f s", (double)query->to_ns / 1e9);
}

/* The greatest share of time, or of bytes, that arose in each module's unnamed functions. */
static double *unnamed_shares(const struct profile *profile)
{
	const enum metric metrics[] = { METRIC_TIME, METRIC_BYTES };
	double *shares = xcalloc(profile->modules.count * COUNT_OF(metrics), sizeof(*shares));

	for (size_t m = 0; m < COUNT_OF(metrics); m++) {
		enum metric metric = metrics[m];

		for (size_t i = 0; profile->total[metric] && i < profile->samples.count; i++) {
			const struct centre *centre = stack_centre(profile, profile->samples.items[i].site);

			if (centre->unnamed)
				shares[centre->module * COUNT_OF(metrics) + m] +=
					(double)profile->cost[metric][i] / (double)profile->total[metric];
		}
	}
	return shares;
}

static void tell_symbols(struct profile *profile)
{
	double *shares = unnamed_shares(profile);

	for (size_t i = 0; i < profile->modules.count; i++) {
		struct binary *binary = profile->modules.items[i].binary;
		bool matters =
			shares[2 * i] >= UNNAMED_SHARE_FOR_ADVICE || shares[2 * i + 1] >= UNNAMED_SHARE_FOR_ADVICE;

		if (binary && binary_warning(binary))
			profile_warn(profile, "%s", binary_warning(binary));
		else if (binary && matters && binary_advice(binary))
			profile_note(profile, "%s", binary_advice(binary));
	}
	free(shares);
}

void remarks_write(struct loader *loader)
{
	tell_losses(loader);
	tell_recording(loader);
	tell_window(loader);
	tell_symbols(loader->profile);
}
