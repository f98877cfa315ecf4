#include "retainers/pause.h"

#include "os/proc.h"
#include "os/timer.h"
#include "stack/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/single_threaded.h>

enum {
	MOST_THREADS = 1 << 16,
	MOST_TIDS = 1 << 22,
	NAP_NS = 100000,
	REFUSALS_IN_LIBC = 50,
	REFUSALS_IN_ALLOCATOR = 1000,
	SECONDS_FOR_STRANGERS = 1,
	SECONDS_FOR_ALL = 10,
	SECONDS_TO_LINGER = 5,
};

enum stage { UNASKED, ASKED, STOPPED, GONE };

struct request {
	struct paused_thread thread;
	uint32_t tid, stage, refusals;
	bool has_slot;
};

/* Never unmapped, since an answer may come late. */
static struct {
	struct request *requests;
	uint8_t *listed; /* by tid */
	uint32_t count, ended;
	bool overflowed;
} state;

static bool is_in_libc(uintptr_t pc)
{
	struct dl_find_object libc;

	return _dl_find_object((void *)gnu_get_libc_version(), &libc) == 0 && pc >= (uintptr_t)libc.dlfo_map_start &&
	       pc < (uintptr_t)libc.dlfo_map_end;
}

/* Note [Where a thread may stop]
 * Never in the profiler, whose locks and tables we need. Preferably not in the allocator or its hooks, where a block
 * that realloc is moving is in no table; nor while running in libc, which may hold the allocator's lock or be starting
 * the thread. The thread is asked again until it is elsewhere, or evidently lives there. */
static bool may_stop(const struct request *request, const ucontext_t *interrupted, enum activity activity)
{
	uintptr_t pc = arch_pc_of(interrupted);

	if (activity == ACTIVITY_PROFILER)
		return false;
	if (activity == ACTIVITY_ALLOCATOR || modules_is_own(pc))
		return request->refusals >= REFUSALS_IN_ALLOCATOR;
	return request->refusals >= REFUSALS_IN_LIBC || arch_was_in_system_call(interrupted) || !is_in_libc(pc);
}

/* A sleep that we cut short would fail with EINTR, so the thread sleeps on here while the process ends. Not for ever:
 * exit may need a lock that it holds. */
static void wait_for_the_end(const ucontext_t *interrupted)
{
	while (!LOAD(state.ended))
		sys(futex, &state.ended, FUTEX_WAIT_PRIVATE, 0, 0);
	if (arch_system_call_gave(interrupted, -EINTR))
		sys(nanosleep, (&(struct timespec){ .tv_sec = SECONDS_TO_LINGER }));
}

bool pause_answer(const siginfo_t *info, const ucontext_t *interrupted, const struct slot *slot, enum activity activity)
{
	if (info->si_code != SI_QUEUE || (uint32_t)info->si_value.sival_int >= LOAD(state.count))
		return false;

	struct request *request = &state.requests[info->si_value.sival_int];

	if (!may_stop(request, interrupted, activity)) {
		request->refusals++;
		PUBLISH(request->stage, UNASKED);
		return true;
	}
	request->thread = (struct paused_thread){ .slot = slot, .handle = pthread_self(), .interrupted = interrupted };
	arch_registers_of(interrupted, &request->thread.registers);
	PUBLISH(request->stage, STOPPED);
	wait_for_the_end(interrupted);
	return true;
}

static void list(uint32_t tid, bool has_slot)
{
	if (tid >= MOST_TIDS || state.listed[tid])
		return;
	state.listed[tid] = true;
	state.overflowed |= state.count == MOST_THREADS;
	if (state.overflowed)
		return;
	state.requests[state.count] = (struct request){ .tid = tid, .has_slot = has_slot };
	PUBLISH(state.count, state.count + 1);
}

static void list_slot(struct slot *slot, void *)
{
	list(slot->tid, true);
}

static void list_stranger(uint32_t tid)
{
	list(tid, false);
}

/* The slots are all that we know in a chroot. */
static bool list_new_threads(void)
{
	uint32_t before = state.count;

	slots_each(list_slot, nullptr);
	proc_each_thread(list_stranger);
	return state.count > before;
}

static void ask(struct request *request)
{
	siginfo_t info = { .si_signo = TIMER_SIGNAL, .si_code = SI_QUEUE };

	info.si_value.sival_int = (int)(request - state.requests);
	PUBLISH(request->stage, ASKED);

	long result = sys(rt_tgsigqueueinfo, header->pid, request->tid, TIMER_SIGNAL, &info);

	if (result < 0)
		PUBLISH(request->stage, result == -ESRCH ? GONE : UNASKED);
}

/* Some threads take no signal: the kernel's workers, and a main thread that has ended. They have no slot. */
static bool ask_all(bool wait_for_strangers)
{
	bool waiting = false;

	for (struct request *request = state.requests; request < state.requests + state.count; request++) {
		uint32_t stage = LOAD(request->stage);

		if (stage == STOPPED || stage == GONE)
			continue;
		if (stage == UNASKED)
			ask(request);
		else if (proc_thread_has_ended(request->tid))
			PUBLISH(request->stage, GONE);
		waiting |= request->has_slot || request->refusals || wait_for_strangers;
	}
	return waiting;
}

const char *pause_others(void)
{
	if (__libc_single_threaded)
		return nullptr;
	state.requests = sys_map(MOST_THREADS * sizeof(*state.requests));
	state.listed = sys_map(MOST_TIDS);
	if (!state.requests || !state.listed)
		return "out of memory";
	state.listed[sys(gettid) % MOST_TIDS] = true;
	for (uint64_t start_ns = sys_clock_ns(CLOCK_MONOTONIC), seconds = 0; seconds < SECONDS_FOR_ALL;
	     seconds = (sys_clock_ns(CLOCK_MONOTONIC) - start_ns) / NS_PER_SECOND) {
		bool waiting = ask_all(seconds < SECONDS_FOR_STRANGERS);

		if (!waiting && !list_new_threads())
			return state.overflowed ? "too many threads" : nullptr;
		if (waiting)
			sys(nanosleep, (&(struct timespec){ .tv_nsec = NAP_NS }));
	}
	return "a thread would not stop";
}

void pause_each(void (*visit)(const struct paused_thread *))
{
	for (const struct request *request = state.requests; request < state.requests + state.count; request++)
		if (LOAD(request->stage) == STOPPED)
			visit(&request->thread);
}

void pause_end(void)
{
	PUBLISH(state.ended, true);
	sys(futex, &state.ended, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void pause_forget(void)
{
	memset(&state, 0, sizeof(state));
}
