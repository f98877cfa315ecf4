#include "hooks/waits.h"

#include "file/names.h"
#include "stack/unwinder.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>

enum {
	SHORTEST_BLOCK_NS = 1000, /* no thread sleeps and wakes in less */
	FRESH_NS = 20000,	  /* the CPU clock takes a system call, so a reading serves this long */
};

static THREAD_LOCAL struct {
	uint64_t read_at_ns, off_cpu_ns;
	long sleeps;
	uintptr_t mpi_call; /* where on the stack the MPI call in progress is */
} thread;

static uint64_t read_clock(clockid_t clock)
{
	struct waiting none, *waiting = self.slot && *guest_state == GUEST_RECORDING ? &self.slot->waiting : &none;

	PUBLISH(waiting->clock_reader, (uintptr_t)&none);

	uint64_t ns = sys_clock_ns(clock);

	PUBLISH(waiting->clock_reader, 0);
	return ns;
}

static uint64_t read_off_cpu_ns(void)
{
	uint64_t cpu_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);

	thread.read_at_ns = read_clock(CLOCK_MONOTONIC);
	return thread.off_cpu_ns = thread.read_at_ns - cpu_ns;
}

/* Since we last asked. If not, it was off the CPU only because another thread had it. */
static bool has_slept(void)
{
	struct rusage usage = {};
	long before = thread.sleeps;

	if (sys(getrusage, RUSAGE_THREAD, &usage) < 0)
		return true;
	thread.sleeps = usage.ru_nvcsw;
	return thread.sleeps != before;
}

/* MPI waits by spinning, so all of its time counts. */
static uint64_t blocked_ns(const struct wait *wait, uint64_t elapsed_ns)
{
	if (wait->kind == RAW_WAIT_MPI)
		return elapsed_ns;
	if (elapsed_ns < SHORTEST_BLOCK_NS)
		return 0;

	int64_t off_cpu_ns = (int64_t)(read_off_cpu_ns() - wait->off_cpu_ns);

	return off_cpu_ns >= SHORTEST_BLOCK_NS && has_slept() ? MIN((uint64_t)off_cpu_ns, elapsed_ns) : 0;
}

static void add_to_row(struct slot *slot, struct raw_key key, enum raw_measure measure, const struct messages *costs,
		       uint64_t transfer_ns)
{
	key.measure = measure;

	uint32_t ref = costs->count ? rows_find(&slot->rows, key) : 0;

	if (!ref)
		return;

	struct raw_row *row = row_at(ref);

	row->amount += costs->bytes;
	row->count += costs->count;
	if (measure == RAW_WAIT)
		return;
	row->largest = MAX(row->largest, costs->largest);
	row->transfer_ns += transfer_ns;
}

/* A vfork child may add to its parent's rows, but must not start anything in its name. */
static struct slot *enter(void)
{
	bool ready = self.slot && *guest_state == GUEST_RECORDING;

	return ready || !guest_is_vfork_child() ? guest_enter_if_started() : nullptr;
}

/* A stream's transfer is charged to the caller of printf or fgets, not to libc's innermost function. */
static uint32_t outside_module(uint32_t node)
{
	const struct raw_node *leaf = arena_at(node), *at = leaf;

	while (node && raw_frame_tag(at->frame) == RAW_TAG_CALL &&
	       raw_frame_module(at->frame) == raw_frame_module(leaf->frame))
		at = arena_at(node = at->parent);
	return node;
}

static struct raw_key key_of(struct slot *slot, const struct wait *wait, const struct position *caller)
{
	uint32_t node = walker_walk(&slot->walker, caller, nullptr);

	return (struct raw_key){ wait->traits & WAIT_INSIDE_LIBC ? outside_module(node) : node, slot->thread,
				 names_intern(wait->call), RAW_WAIT, .kind = wait->kind };
}

static void announce(const struct wait *wait, const struct position *caller)
{
	int error = errno;
	uint64_t signals = sys_block_signals();
	struct slot *slot = enter();

	if (slot) {
		waiting_begin(&slot->waiting, rows_find(&slot->rows, key_of(slot, wait, caller)));
		guest_leave();
	}
	sys_restore_signals(signals);
	errno = error;
}

/* An error handler may jump out of an MPI call, so being inside one is judged by depth. */
NOINLINE bool wait_begin(struct wait *wait, const char *call, enum raw_wait kind, unsigned traits)
{
	const struct position caller = ARCH_CALLER();

	if (unwinder_running || *guest_state == GUEST_OFF || (uintptr_t)wait < thread.mpi_call)
		return false;
	*wait = (struct wait){ .call = call, .kind = kind, .traits = traits };
	thread.mpi_call = kind == RAW_WAIT_MPI ? (uintptr_t)wait : 0;
	if (*guest_state == GUEST_RECORDING && counting_is_paused())
		return true;
	if (!(traits & WAIT_BRIEF))
		announce(wait, &caller);
	wait->start_ns = read_clock(CLOCK_MONOTONIC);
	if (kind != RAW_WAIT_MPI)
		wait->off_cpu_ns =
			wait->start_ns - thread.read_at_ns < FRESH_NS ? thread.off_cpu_ns : read_off_cpu_ns();
	return true;
}

static void record(const struct wait *wait, const struct position *caller, uint64_t wait_ns, uint64_t elapsed_ns)
{
	struct slot *slot = enter();

	if (!slot && self.busy && *guest_state == GUEST_RECORDING && !counting_is_paused())
		arena_count_loss(RAW_LOSS_WAITS);
	if (!slot)
		return;
	if (!counting_is_paused()) {
		const struct raw_key key = key_of(slot, wait, caller);

		add_to_row(slot, key, RAW_WAIT, &(struct messages){ .count = wait_ns > 0, .bytes = wait_ns }, 0);
		add_to_row(slot, key, RAW_SENT, &wait->sent, elapsed_ns);
		add_to_row(slot, key, RAW_RECEIVED, &wait->received, elapsed_ns);
	}
	guest_leave();
}

NOINLINE void wait_end(const struct wait *wait)
{
	const struct position caller = ARCH_CALLER();
	int error = errno;
	uint64_t elapsed_ns = wait->start_ns ? read_clock(CLOCK_MONOTONIC) - wait->start_ns : 0;
	uint64_t wait_ns = blocked_ns(wait, elapsed_ns);

	thread.mpi_call = 0;
	if (self.slot && !self.busy && *guest_state == GUEST_RECORDING)
		waiting_forget(&self.slot->waiting);
	if (wait_ns || wait->sent.count || wait->received.count) {
		uint64_t signals = sys_block_signals(); /* see Note [A wait that never returns] */

		record(wait, &caller, wait_ns, elapsed_ns);
		sys_restore_signals(signals);
	}
	errno = error;
}
