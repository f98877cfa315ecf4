#include "run/thread.h"

#include "os/proc.h"
#include "os/warn.h"
#include "record/heap.h"
#include "record/ticks.h"
#include "retainers/pause.h"
#include "run/guest.h"
#include "run/real.h"
#include "run/settings.h"

#include <sys/param.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>

enum { LARGEST_KNOWN_STACK = 128 << 20 }; /* the kernel leaves at least this much room below the main stack */

bool threads_libc_has_claimed, threads_want_perf;

static struct {
	pthread_key_t ending;
	uint64_t period_ns, seeds;
	uint64_t main_phase; /* the frame that the main thread's stacks hang under */
	pthread_t main;
} threads;

struct tick {
	const ucontext_t *interrupted;
	uint64_t weight_ns;
};

static void record_tick(void *argument)
{
	const struct tick *tick = argument;

	if (self.busy) {
		if (*guest_state == GUEST_RECORDING && self.slot->record)
			ticks_record(self.slot, nullptr, 0, tick->weight_ns);
		return;
	}
	lock_in_tick = true;
	if (guest_enter()) {
		bool frees = arch_follows_listed_load(arch_pc_of(tick->interrupted));

		ticks_record(self.slot, tick->interrupted, frees ? (uintptr_t)allocator.free : 0, tick->weight_ns);
		guest_leave();
	}
	lock_in_tick = false;
}

static enum activity activity(void)
{
	if (self.busy)
		return ACTIVITY_PROFILER;
	return self.forwarding ? ACTIVITY_ALLOCATOR : ACTIVITY_PROGRAM;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	struct tick tick = { context, timer_expiries(info) * threads.period_ns };

	if (tick.weight_ns && self.slot)
		walker_on_work_stack(&self.slot->walker, record_tick, &tick);
	else if (!tick.weight_ns && !pause_answer(info, context, self.slot, activity()))
		timer_pass_on(number, info, context);
}

void threads_claim_signal(void)
{
	if (!threads.period_ns)
		return;
	timer_claim_signal(on_signal);
	threads_libc_has_claimed = !__libc_single_threaded;
}

void thread_start_ticks(struct slot *slot)
{
	slot->sampler.random =
		(settings.options.seed ?: sys_clock_ns(CLOCK_MONOTONIC) * GOLDEN_RATIO) + ADD(threads.seeds, 1);
	slot->sampler.random = random_next(&slot->sampler.random);
	timer_start(&slot->timer, threads.period_ns, random_next(&slot->sampler.random));
}

static void report_timer(const struct slot *slot)
{
	if (!slot->timer.running && ADD(header->losses[RAW_LOSS_TIMERS], 1) == 1)
		WARN("cannot create a CPU timer (see ulimit -i); a thread's time is not profiled");
	if (slot->timer.perf_page)
		__atomic_or_fetch(&header->flags, RAW_PERF_TICKS, __ATOMIC_RELAXED);
	else if (threads_want_perf)
		__atomic_or_fetch(&header->flags, RAW_PERF_REFUSED, __ATOMIC_RELAXED);
}

void thread_offer_signal_stack(const struct slot *slot)
{
	const stack_t ours = { .ss_sp = slot->walker.work_stack, .ss_size = WALK_WORK_STACK };
	stack_t present = {};

	if (sys(sigaltstack, 0, &present) == 0 && present.ss_flags & SS_DISABLE)
		sys(sigaltstack, &ours, 0);
}

struct slot *thread_begin(uint32_t base)
{
	struct slot *slot = slot_take(base, &self.busy);

	if (!slot)
		return nullptr;
	self.slot = slot;
	pthread_setspecific(threads.ending, slot);
	thread_offer_signal_stack(slot);
	if (!threads_libc_has_claimed)
		threads_claim_signal();
	thread_start_ticks(slot);
	report_timer(slot);
	return slot;
}

void thread_set_phase(struct slot *slot, uint64_t frame)
{
	threads.main_phase = frame;
	walker_set_base(&slot->walker, tree_child(&slot->walker.nodes, 0, frame));
}

static void hang_under_root(struct slot *slot)
{
	if (pthread_equal(pthread_self(), threads.main)) {
		thread_set_phase(slot, threads.main_phase);
		return;
	}
	slot->record->node = tree_child(&slot->walker.nodes, 0, raw_frame(RAW_TAG_THREAD, 0, 0));
	walker_set_base(&slot->walker, slot->record->node);
}

struct slot *thread_adopt(void)
{
	struct slot *slot = thread_begin(0);
	struct rlimit limit = {};

	if (!slot)
		return nullptr;
	hang_under_root(slot);
	if (pthread_equal(pthread_self(), threads.main) && sys(prlimit64, 0, RLIMIT_STACK, 0, &limit) == 0) {
		slot->walker.stack_end = (uintptr_t)proc_arguments();
		slot->walker.stack_start = slot->walker.stack_end - MIN(limit.rlim_cur, LARGEST_KNOWN_STACK) / 4 * 3;
	}
	return slot;
}

void thread_resume(struct slot *slot)
{
	hang_under_root(slot);
	report_timer(slot);
}

/* Other keys' destructors may allocate, so we come again in each round and end in the last. */
static void on_thread_end(void *value)
{
	static THREAD_LOCAL uint8_t rounds;

	if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
		pthread_setspecific(threads.ending, value);
		return;
	}

	struct slot *slot = guest_enter();

	if (!slot)
		return;
	gauge_stop_sampling(slot);
	slot_end(slot);
	guest_leave();
}

void threads_start(void)
{
	threads.period_ns = NS_PER_SECOND / settings.options.rate_hz;
	threads_want_perf = threads.period_ns < timer_kernel_tick_ns();
	threads.main = pthread_self();
	threads.main_phase = raw_frame(RAW_TAG_NOTE, 0, RAW_NOTE_INIT);
	pthread_key_create(&threads.ending, on_thread_end);
}

static void stop_ticks(struct slot *slot, void *)
{
	timer_stop(&slot->timer);
}

static void notice_work(struct slot *slot, void *found)
{
	if (slot != self.slot && (LOAD(*slot->busy) || proc_thread_holds_signal(slot->tid, TIMER_SIGNAL)))
		*(bool *)found = true;
}

void threads_stop(void)
{
	enum { MOST_NAPS = 2000 };
	const struct timespec nap = { .tv_nsec = NS_PER_MS };
	bool working = header->threads_alive > 1;

	slots_each(stop_ticks, nullptr);
	for (int naps = 0; working && naps < MOST_NAPS; naps++) {
		sys(nanosleep, &nap);
		working = false;
		slots_each(notice_work, &working);
	}
}
