/* Threads take coroutines from one queue, so a stack runs on one thread after another, and frees there what it
 * allocated on the last. What a thread remembers of "its" stack is stale at every switch. */
#include "hazard.h"
#include <ucontext.h>

enum { THREADS = 3, COROUTINES = 8, STACK_SIZE = 64 << 10 };

static struct coroutine {
	ucontext_t own, *scheduler;
	atomic_bool taken;
} coroutines[COROUTINES];

static NOINLINE void yield_below(struct coroutine *self, int depth)
{
	long *volatile carried = malloc(sizeof *carried);
	CHECK(carried, "malloc failed");
	*carried = depth;
	churn();
	if (depth > 0)
		yield_below(self, depth - 1);
	else
		swapcontext(&self->own, self->scheduler);
	CHECK(*carried == depth, "a block changed on its way between threads");
	free(carried);
}

static void run_coroutine(int id)
{
	for (;;)
		yield_below(&coroutines[id], id);
}

static void *schedule(void *unused)
{
	ucontext_t scheduler;
	struct stint stint = stint_of(CLOCK_THREAD_CPUTIME_ID, 0.15);

	for (unsigned turn = 0; stint_lasts(&stint); turn++) {
		struct coroutine *next = &coroutines[turn % COROUTINES];
		if (atomic_exchange(&next->taken, 1))
			continue;
		next->scheduler = &scheduler;
		CHECK(swapcontext(&scheduler, &next->own) == 0, "swapcontext: %m");
		next->scheduler = nullptr;
		next->taken = 0;
	}
	return unused;
}

static NOINLINE void create(int id)
{
	getcontext(&coroutines[id].own);
	coroutines[id].own.uc_stack = (stack_t){ .ss_sp = guarded_stack(STACK_SIZE), .ss_size = STACK_SIZE };
	makecontext(&coroutines[id].own, (void (*)(void))run_coroutine, 1, id);
}

int main(void)
{
	pthread_t threads[THREADS];
	for (int id = 0; id < COROUTINES; id++)
		create(id);
	for (int i = 0; i < THREADS; i++)
		threads[i] = start_thread(schedule, nullptr);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], nullptr);
	return ok();
}
