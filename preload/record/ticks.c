#include "record/ticks.h"

#include "record/census.h"

#include <sys/param.h>

enum { TIMELINE_TICKS = 1 << 20, MOST_POSTPONED_NS = 250000000 };

static struct state {
	uint64_t kernel_tick_ns, last_busy_ns;
	struct lock lock;
	struct series series;
	uint32_t *refs, count;
	uint64_t random;
} state;

void ticks_start(void)
{
	state = (struct state){ .kernel_tick_ns = timer_kernel_tick_ns() };
	if (header->flags & RAW_TIMELINE)
		state.refs = sys_map_unforked(TIMELINE_TICKS * sizeof(*state.refs));
}

/* A reservoir: once it is full, each tick so far is equally likely to be in it. */
static void add_to_timeline(uint32_t row, uint64_t weight_ns)
{
	const struct raw_tick tick = { arena_elapsed_ns(), row, (uint32_t)MIN(weight_ns / 1000, UINT32_MAX) };
	uint64_t seen = ADD(header->timeline_seen, 1);

	if (!lock_take(&state.lock))
		return;

	uint32_t ref = state.count < TIMELINE_TICKS ? series_append(&state.series, RAW_TICK, &tick, sizeof(tick)) : 0;
	uint64_t victim = random_below(&state.random, seen);

	if (ref)
		state.refs[state.count++] = ref;
	else if (victim < state.count)
		*(struct raw_tick *)arena_at(state.refs[victim]) = tick;
	lock_release(&state.lock);
}

/* The coarse clock moves once in each kernel tick, so it tells whether another thread has seen this one. */
static void count_busy_time(uint64_t now_ns)
{
	uint64_t last_ns = LOAD(state.last_busy_ns), period_ns = NS_PER_SECOND / header->rate_hz;

	if (now_ns > last_ns && __atomic_compare_exchange_n(&state.last_busy_ns, &last_ns, now_ns, false,
							    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		ADD(header->busy_ns, MIN(now_ns - last_ns, MAX(period_ns, state.kernel_tick_ns)));
}

static uint32_t row_of(struct slot *slot, const ucontext_t *interrupted, uintptr_t callee)
{
	struct registers registers;

	arch_registers_of(interrupted, &registers);

	const struct position at = { registers.value[ARCH_PC], registers.value[ARCH_SP], registers.value[ARCH_FP] };
	struct raw_key key = { walker_walk(&slot->walker, &at, &registers), slot->thread, .measure = RAW_TIME };
	uint64_t leaf = callee ? modules_frame_of(RAW_TAG_CALL, callee) : 0;

	if (raw_frame_module(leaf))
		key.node = tree_child(&slot->walker.nodes, key.node, leaf);
	return lock_attempt == LOCK_REFUSED ? 0 : rows_find(&slot->rows, key);
}

/* A tick that meets a busy lock leaves its time to the next, which is a better guess than half a stack. */
static void charge(struct slot *slot, const ucontext_t *interrupted, uintptr_t callee, uint64_t weight_ns)
{
	bool last_chance = slot->postponed_ns >= MOST_POSTPONED_NS;

	lock_attempt = last_chance ? LOCK_FINAL : LOCK_TENTATIVE;

	uint32_t ref = row_of(slot, interrupted, callee);
	bool refused = lock_attempt == LOCK_REFUSED;

	lock_attempt = LOCK_FINAL;
	weight_ns += slot->postponed_ns;
	slot->postponed_ns = refused ? weight_ns : 0;
	if (refused || last_chance)
		walker_forget(&slot->walker);
	if (refused || !ref)
		return;
	row_at(ref)->amount += weight_ns;
	row_at(ref)->count++;
	if (state.refs)
		add_to_timeline(ref, weight_ns);
}

static bool is_overhead(const struct slot *slot, const ucontext_t *interrupted)
{
	struct registers registers;

	arch_registers_of(interrupted, &registers);
	return modules_is_own(registers.value[ARCH_PC]) ||
	       waiting_reads_clock(&slot->waiting, registers.value[ARCH_SP]);
}

void ticks_record(struct slot *slot, const ucontext_t *interrupted, uintptr_t callee, uint64_t weight_ns)
{
	uint64_t now_ns = sys_clock_ns(CLOCK_MONOTONIC_COARSE);

	count_busy_time(now_ns);
	budget_earn(weight_ns);
	waiting_tick(&slot->waiting, weight_ns);
	if (header->control.switches & RAW_TICKS_OFF)
		slot->record->paused_ns += weight_ns;
	else if (!interrupted || (!callee && is_overhead(slot, interrupted)))
		slot->record->overhead_ns += weight_ns;
	else
		charge(slot, interrupted, callee, weight_ns);
	if (!interrupted)
		return;
	slot_publish_totals(slot, &tally);
	slot_publish_cpu(slot);
	batch_note_tick(&slot->heap.leeway);
	census_poll(slot, now_ns);
}
