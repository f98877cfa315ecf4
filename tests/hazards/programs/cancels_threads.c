/* Cancels workers that allocate inside a critical section with no cancellation point in it.
 * Neither malloc nor a tick may become a cancellation point; cleanup handlers must run. */
#include "hazard.h"

static atomic_bool started, cancel_sent, in_critical_section, cleaned_up;

static void clean_up(void *block)
{
	free(block);
	cleaned_up = 1;
}

static void *worker(void *unused)
{
	pthread_cleanup_push(clean_up, opaque(malloc(100)));
	in_critical_section = 1;
	started = 1;
	while (!cancel_sent)
		churn();
	work(0.02);
	in_critical_section = 0;
	pthread_testcancel();
	pthread_cleanup_pop(0);
	return unused;
}

int main(void)
{
	for (int round = 0; round < 16; round++) {
		started = cancel_sent = cleaned_up = 0;
		pthread_t thread = start_thread(worker, nullptr);
		while (!started)
			sched_yield();
		pthread_cancel(thread);
		cancel_sent = 1;
		void *result;
		pthread_join(thread, &result);
		CHECK(!in_critical_section, "cancelled inside the critical section");
		CHECK(result == PTHREAD_CANCELED && cleaned_up, "not cancelled cleanly");
	}
	return ok();
}
