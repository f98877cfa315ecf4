#include "run/profile.h"

#include "file/output.h"
#include "os/lasting.h"
#include "os/proc.h"
#include "record/census.h"
#include "record/heap.h"
#include "record/mappings.h"
#include "record/ticks.h"
#include "retainers/retainers.h"
#include "run/guest.h"
#include "run/real.h"
#include "run/settings.h"
#include "run/thread.h"

#include <fcntl.h>
#include <sys/param.h>

static struct {
	const char *command;
	size_t command_length;
	uint32_t switches;
	uint32_t run_switches; /* as the run's first file had them when they were last seen */
	bool is_first;
} inherited;

/* A copy, because servers write their status over the original before they fork. */
static void keep_command(void)
{
	char **arguments = proc_arguments(), **last = arguments;

	if (!*arguments)
		return;
	while (last[1])
		last++;

	size_t length = MIN((size_t)(*last + strlen(*last) - *arguments), ARENA_LONGEST_STRING);

	inherited.command = lasting_copy(*arguments, length);
	inherited.command_length = inherited.command ? length : 0;
}

static uint32_t flags_of(const struct options *options, bool forked)
{
	return (options->exact ? RAW_EXACT : 0) | (options->timeline ? RAW_TIMELINE : 0) |
	       (options->waits ? RAW_WAITS : 0) | (options->retainers ? RAW_RETAINERS : 0) |
	       (allocator.is_bypassed ? RAW_OWN_MALLOC : 0) | (forked ? RAW_FORKED : 0);
}

static void fill_header(bool forked)
{
	header->start_unix_ns = sys_clock_ns(CLOCK_REALTIME);
	header->start_monotonic_ns = sys_clock_ns(CLOCK_MONOTONIC);
	header->run_id = settings.run_id;
	header->pid = (uint32_t)sys(getpid);
	header->parent_pid = (uint32_t)sys(getppid);
	header->rank = settings.rank;
	header->machine = ARCH_MACHINE;
	header->rate_hz = (uint32_t)settings.options.rate_hz;
	header->control.switches = inherited.switches;
	header->flags = flags_of(&settings.options, forked) | (counting_is_paused() ? RAW_WAS_PAUSED : 0);
	memcpy(header->host, settings.host, sizeof(header->host) - 1);
	header->command = arena_add_string(inherited.command ?: "", inherited.command_length);
	header->directory = arena_add_string(settings.directory, strlen(settings.directory));
	census_read_usage(&header->at_start);
	header->latest = header->at_start;
	if (forked)
		header->at_main = header->at_start;
}

static void prepare_first_image(void)
{
	struct options *options = &settings.options;

	keep_command();
	inherited.switches = (options->paused || options->no_ticks ? RAW_TICKS_OFF : 0) |
			     (options->paused || options->no_census ? RAW_CENSUS_OFF : 0);
	inherited.run_switches = inherited.switches;
	options->exact |= !allocator.usable_size; /* sampling needs footprints: Note [The live total] */
}

static void read_run_switches(uint32_t *switches)
{
	long fd = sys(openat, AT_FDCWD, settings.path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return;
	sys(pread64, fd, switches, sizeof(*switches), offsetof(struct raw_header, control.switches));
	sys(close, fd);
}

/* The run's first file has what `--control` last asked for. A forked child keeps its parent's unless that is news. */
static void follow_run_switches(bool forked)
{
	uint32_t switches = forked ? inherited.run_switches : inherited.switches;

	read_run_switches(&switches);
	if (!forked || switches != inherited.run_switches)
		inherited.switches = switches;
	inherited.run_switches = switches;
}

bool profile_begin(bool forked)
{
	bool first = !forked && !settings.descendant;

	if (!forked)
		prepare_first_image();
	if (first)
		settings.path = output_start_run(settings.path);
	if (!(first ? settings.path != nullptr : output_join_run(settings.path)))
		return false;
	if (first && settings.options.link)
		sys(symlinkat, settings.path, AT_FDCWD, settings.options.link);
	if (!first)
		follow_run_switches(forked);
	inherited.is_first = first;
	fill_header(forked);
	heap_start(settings.options.exact, allocator.is_glibc);
	census_start(settings.options.census_interval_ns);
	ticks_start();
	mappings_forget();
	if (settings.options.retainers)
		retainers_start(forked);
	return true;
}

void profile_remember_switches(void)
{
	if (*guest_state != GUEST_RECORDING)
		return;
	inherited.switches = header->control.switches;
	if (inherited.is_first)
		inherited.run_switches = inherited.switches;
}

/* It times itself, so ticks must not count it again. */
static void find_retainers(struct slot *slot)
{
	bool was_ticking = slot->timer.running;

	timer_stop(&slot->timer);
	threads_claim_signal();
	retainers_find(slot, real_usable_size);
	if (was_ticking)
		thread_start_ticks(slot);
}

static void write_ending(enum raw_end kind, int code)
{
	header->end_code = (uint32_t)code & 0xff;
	PUBLISH(header->end_kind, kind);
	arena_trim();
}

static bool is_called_by_interrupting_handler(void)
{
	return self.busy && *guest_state == GUEST_RECORDING && self.slot && self.slot->record &&
	       !guest_is_vfork_child();
}

/* The work that the handler interrupted is half done, and may hold any lock. */
static void end_in_handler(enum raw_end kind, int code)
{
	lock_in_tick = true;
	if (self.slot->timer.perf_page)
		timer_stop(&self.slot->timer);
	slots_publish_totals();
	census_read_usage(&header->latest);
	write_ending(kind, code);
	lock_in_tick = false;
}

void profile_end(enum raw_end kind, int code)
{
	if (is_called_by_interrupting_handler())
		end_in_handler(kind, code);

	struct slot *slot = guest_enter_if_recording();

	if (!slot)
		return;
	if (slot->timer.perf_page) /* a perf signal on its way would kill the next image */
		timer_stop(&slot->timer);
	if (kind == RAW_END_EXEC)
		gauge_settle(slot);
	else
		gauge_stop_sampling(slot);
	if (kind == RAW_END_EXIT && retainers_wanted)
		find_retainers(slot);
	slots_publish_totals();
	slot_publish_cpu(slot);
	census_finish(slot);
	write_ending(kind, code);
	guest_leave();
}

void profile_go_on(void)
{
	if (is_called_by_interrupting_handler())
		PUBLISH(header->end_kind, RAW_END_UNKNOWN);

	struct slot *slot = guest_enter_if_recording();

	if (!slot)
		return;
	PUBLISH(header->end_kind, RAW_END_UNKNOWN);
	arena_untrim();
	if (!slot->timer.running && !slot->ending)
		thread_start_ticks(slot);
	guest_leave();
}
