/* Switches between coroutines whose stacks are mappings with a guard page at each end.
 * A stack walk must not assume the thread's own stack, or run off either end. */
#include "hazard.h"
#include <ucontext.h>

enum { COROUTINES = 8, STACK_SIZE = 64 << 10 };

static ucontext_t scheduler, coroutines[COROUTINES];
static long turns[COROUTINES];

static void take_turns(int id)
{
	for (long mine = 1;; mine++) {
		churn();
		turns[id] = mine;
		swapcontext(&coroutines[id], &scheduler);
	}
}

static NOINLINE void create(int id)
{
	getcontext(&coroutines[id]);
	coroutines[id].uc_stack = (stack_t){ .ss_sp = guarded_stack(STACK_SIZE), .ss_size = STACK_SIZE };
	makecontext(&coroutines[id], (void (*)(void))take_turns, 1, id);
}

static NOINLINE void resume(int id)
{
	CHECK(swapcontext(&scheduler, &coroutines[id]) == 0, "swapcontext: %m");
}

int main(void)
{
	for (int id = 0; id < COROUTINES; id++)
		create(id);
	for (long round = 1; within(0.4); round++) {
		for (int id = 0; id < COROUTINES; id++) {
			resume(id);
			CHECK(turns[id] == round, "coroutine %d lost count", id);
		}
	}
	return ok();
}
