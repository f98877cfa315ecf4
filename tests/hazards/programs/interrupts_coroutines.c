/* A handler on an alternate stack interrupts one coroutine after another, and each one's stack is unmapped when it
 * ends. The handler's frames are the same every time, but their callers are gone. */
#include "hazard.h"

#include <ucontext.h>

enum { COROUTINES = 20, STACK_SIZE = 256 << 10 };

/* Exact stacks through a signal frame cost more than churning does, so only the spinning has a known time. */
static NOINLINE void work_in_handler(int)
{
	work(0.01);
	FOR_CPU_SECONDS(0.01)
		spin(4000);
}

static NOINLINE void run_coroutine(void)
{
	raise(SIGUSR1);
}

int main(void)
{
	static ucontext_t scheduler, coroutine;
	static char *stacks[COROUTINES];

	sigaltstack(&(stack_t){ .ss_sp = guarded_stack(STACK_SIZE), .ss_size = STACK_SIZE }, nullptr);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = work_in_handler, .sa_flags = SA_ONSTACK }, nullptr);
	for (int i = 0; i < COROUTINES; i++)
		stacks[i] = guarded_stack(STACK_SIZE);
	for (int i = 0; i < COROUTINES; i++) {
		getcontext(&coroutine);
		coroutine.uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = STACK_SIZE };
		coroutine.uc_link = &scheduler;
		makecontext(&coroutine, run_coroutine, 0);
		swapcontext(&scheduler, &coroutine);
		munmap(stacks[i], STACK_SIZE);
	}
	return ok();
}
