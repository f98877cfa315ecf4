#include "retainers/retainers.h"

#include "os/warn.h"
#include "retainers/mark.h"
#include "retainers/roots.h"

bool retainers_wanted;

static struct state {
	bool begun;
	pthread_t exiting;
	struct registers at_exit;
} state;

void retainers_start(bool forked)
{
	state = (struct state){};
	retainers_wanted = true;
	pause_forget();
	roots_start(forked);
}

struct registers *retainers_exit_registers(void)
{
	state.exiting = pthread_self();
	return &state.at_exit;
}

/* The last call to exit may have been another thread's, or a vfork child's. */
static bool exit_was_noted(const struct registers *here)
{
	return pthread_equal(state.exiting, pthread_self()) && state.at_exit.value[ARCH_SP] > here->value[ARCH_SP];
}

/* Gives what went wrong, or null. */
static const char *mark_all(struct slot *slot, size_t (*usable_size)(void *))
{
	struct paused_thread own = { .slot = slot, .handle = pthread_self() };

	slot->heap.last_block = 0; /* in a forked child, the slot is part of a root */
	arch_registers_here(&own.registers);
	if (exit_was_noted(&own.registers))
		own.registers = state.at_exit;

	const char *fault = pause_others();

	if (fault)
		return fault;
	if (!mark_begin(usable_size))
		return "out of memory";
	roots_mark(&own);
	return mark_finish() ? nullptr : "no room for them";
}

void retainers_find(struct slot *slot, size_t (*usable_size)(void *))
{
	if (__atomic_exchange_n(&state.begun, true, __ATOMIC_ACQ_REL))
		return;

	/* A handler of the program's might wait for a thread that we have stopped. */
	uint64_t mask = sys_block_signals(), start_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	const char *fault = mark_all(slot, usable_size);

	pause_end();
	header->retainers_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
	if (fault)
		WARN("cannot find retainers: ", fault);
	else
		__atomic_or_fetch(&header->flags, RAW_MARKED, __ATOMIC_RELEASE);
	sys_restore_signals(mask);
}
