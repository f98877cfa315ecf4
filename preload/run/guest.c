#include "run/guest.h"

#include "file/names.h"
#include "os/pool.h"
#include "record/filter.h"
#include "record/heap.h"
#include "record/heir.h"
#include "run/families.h"
#include "run/jemalloc.h"
#include "run/lineage.h"
#include "run/profile.h"
#include "run/real.h"
#include "run/sanitizer.h"
#include "run/settings.h"
#include "run/thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static uint8_t unwiped_state; /* before the start, and once we are off for good */

THREAD_LOCAL struct self self;
uint8_t *guest_state = &unwiped_state;
bool guest_lacks_unwinder;

static struct {
	bool started, off;
	bool starting; /* an allocator may start a thread of its own meanwhile, which must stay out */
	long pid;
} process;

static void set_state(enum guest_state state)
{
	process.off = state == GUEST_OFF;
	PUBLISH(*guest_state, state);
	if (!process.off)
		return;
	unwiped_state = GUEST_OFF;
	PUBLISH(guest_state, &unwiped_state);
}

/* Safe in a tick, which is where a child made by a raw fork may first be noticed. */
static void restart_after_fork(void)
{
	process.pid = sys(getpid);
	sys_forget_unforked();
	arena_forget();
	pool_forget();
	lock_forget_waiters();
	names_forget();
	blocks_forget();
	filter_forget();
	heap_is_sampled = false;
	if (heir_inherit(level_forget(), allocator.is_glibc))
		real_leave_fast_path();
	budget_forget();
	tree_top = 0;
	modules_after_fork();
	unwinder_after_fork();
	slots_after_fork(self.slot);
	set_state(settings.options.no_children ? GUEST_OFF : GUEST_FORKED);
	if (self.slot && !process.off)
		thread_start_ticks(self.slot);
}

static void pass_memory_if_busy(bool pass)
{
	if (!self.busy)
		return;
	sys_pass_to_children(pass);
	arena_pass_to_children(pass);
}

void guest_before_fork(void)
{
	profile_remember_switches();
	pass_memory_if_busy(true);
}

void guest_after_fork_in_parent(void)
{
	pass_memory_if_busy(false);
}

void guest_after_fork_in_child(void)
{
	if (!process.started || process.off)
		return;
	if (self.busy) {
		arena_make_private();
		*guest_state = GUEST_UNKNOWN;
	} else if (process.pid != sys(getpid)) { /* an earlier handler may have allocated, and so been here */
		self.busy = true;
		restart_after_fork();
		guest_leave();
	}
}

static bool start_recording(void)
{
	if (!settings_read() || (settings.descendant && settings.options.no_children))
		return false;
	process.pid = sys(getpid);

	uint8_t *page = sys_map(ARCH_PAGE);

	if (!page || !rules_start() || !profile_begin(false))
		return false;
	sys(madvise, page, ARCH_PAGE, MADV_WIPEONFORK);
	guest_state = page;
	modules_start((uintptr_t)allocator.malloc, settings.directory);
	threads_start();
	guest_lacks_unwinder = true;
	return true;
}

static void start(void)
{
	int error = errno;
	bool was_forwarding = self.forwarding;

	process.starting = true;
	PUBLISH(process.started, true);
	sanitizer_bypass();
	self.forwarding = true; /* its first calls may reach the program's operator new, and so our malloc */
	real_find_allocator();
	self.forwarding = was_forwarding;
	real_find_clock();
	set_state(start_recording() ? GUEST_RECORDING : GUEST_OFF);
	families_withdraw_missing();
	families_offer_mpi(settings.options.waits && !process.off);
	if (process.off)
		settings.run_id = 0;
	PUBLISH(process.starting, false);
	errno = error;
}

/* A child that only calls exec needs no file, so it gets one when it first has something to record. */
static void begin_forked_profile(void)
{
	bool begun = profile_begin(true) && (!self.slot || slot_occupy(self.slot, &self.busy));

	set_state(begun ? GUEST_RECORDING : GUEST_OFF);
	if (self.slot && begun)
		thread_resume(self.slot);
	else if (self.slot)
		timer_stop(&self.slot->timer);
}

static bool enter_process(void)
{
	if (self.busy || self.given_up || LOAD(process.starting) || *guest_state == GUEST_OFF)
		return false;
	self.busy = true;
	SIGNAL_FENCE();
	if (!process.started)
		start();
	if (*guest_state == GUEST_UNKNOWN)
		restart_after_fork();
	if (*guest_state == GUEST_FORKED)
		begin_forked_profile();
	if (*guest_state != GUEST_RECORDING)
		guest_leave();
	return self.busy;
}

static struct slot *with_slot(struct slot *slot)
{
	if (!slot) {
		arena_count_loss(RAW_LOSS_THREADS);
		self.given_up = true;
		guest_leave();
	}
	return slot;
}

NOINLINE struct slot *guest_enter_slowly(void)
{
	return enter_process() ? with_slot(self.slot ?: thread_adopt()) : nullptr;
}

struct slot *guest_enter_new_thread(uint32_t base)
{
	return enter_process() ? with_slot(self.slot ?: thread_begin(base)) : nullptr;
}

struct slot *guest_enter_if_started(void)
{
	return process.started ? guest_enter() : nullptr;
}

struct slot *guest_enter_if_recording(void)
{
	return *guest_state == GUEST_RECORDING && !guest_is_vfork_child() ? guest_enter() : nullptr;
}

void guest_stop_for_sandbox(void)
{
	if (process.off || !guest_enter())
		return;
	guest_leave();
	profile_end(RAW_END_SANDBOX, 0);
	if (!guest_enter())
		return;
	settings.options.waits = false;
	lineage_close();
	set_state(GUEST_OFF);
	threads_stop();
	guest_leave();
}

bool guest_is_vfork_child(void)
{
	return *guest_state != GUEST_UNKNOWN && !process.off && process.pid != sys(getpid);
}

/* dlopen() would run libc's initialiser with the wrong arguments if that has not run yet, and cannot be nested in the
 * loader's own work. */
static bool loader_is_usable(const void *caller)
{
	struct dl_find_object loader;

	if (!environ || _r_debug.r_state != RT_CONSISTENT || _dl_find_object((void *)_r_debug.r_brk, &loader) != 0)
		return false;
	return caller < loader.dlfo_map_start || caller >= loader.dlfo_map_end;
}

NOINLINE void guest_load_unwinder(const void *caller)
{
	int error = errno;

	if (!guest_lacks_unwinder || (caller && !loader_is_usable(caller)))
		return;
	guest_lacks_unwinder = false;
	unwinder_load(sanitizer_bypass);
	errno = error;
}

/* Registered before libc's own handler, so it runs after every destructor. */
static void on_process_exit(int status, void *)
{
	profile_end(RAW_END_EXIT, status);
}

[[gnu::constructor]] static void construct(void)
{
	if (guest_enter()) {
		guest_load_unwinder(nullptr);
		jemalloc_find_counter();
		pthread_atfork(guest_before_fork, guest_after_fork_in_parent, guest_after_fork_in_child);
		on_exit(on_process_exit, nullptr);
		guest_leave();
	}
	lineage_announce();
}
