/* Keeps our signal stack out of the program's sight, and our ticks out of a small one of the program's. */
#include "run/guest.h"
#include "run/real.h"
#include "run/thread.h"

#include <unistd.h>

static constexpr uint64_t TICK_BIT = 1ULL << (TIMER_SIGNAL - 1);

static bool has_small_stack;

/* A tick must wait while a handler runs on a stack that has no room for a second signal frame. */
static void hold_ticks_during(int number)
{
	struct kernel_action action = {};

	if (number != TIMER_SIGNAL && sys(rt_sigaction, number, 0, &action, sizeof(action.mask)) == 0 &&
	    action.flags & SA_ONSTACK && (uintptr_t)action.handler > (uintptr_t)SIG_IGN) {
		action.mask |= TICK_BIT;
		sys(rt_sigaction, number, &action, 0, sizeof(action.mask));
	}
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	int result = NEXT(sigaction)(number, action, old);

	if (result == 0 && has_small_stack && old)
		old->sa_mask.__val[0] &= ~TICK_BIT;
	if (result == 0 && has_small_stack && action)
		hold_ticks_during(number);
	return result;
}

static void notice_small_stack(size_t size)
{
	if (has_small_stack || size >= (size_t)sysconf(_SC_MINSIGSTKSZ) * 3)
		return;
	has_small_stack = true;
	for (int number = 1; number < NSIG; number++)
		hold_ticks_during(number);
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
	int result = NEXT(sigaltstack)(stack, old);
	const struct slot *slot = self.slot;

	if (result != 0 || !slot)
		return result;
	if (old && old->ss_sp == slot->walker.work_stack)
		*old = (stack_t){ .ss_flags = SS_DISABLE };
	if (stack && stack->ss_flags & SS_DISABLE)
		thread_offer_signal_stack(slot);
	else if (stack)
		notice_small_stack(stack->ss_size);
	return result;
}
