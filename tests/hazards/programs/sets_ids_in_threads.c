/* Sets its group over and over while other threads work, start and end.
 * glibc passes each change to every thread with a signal of its own, and waits until all have answered. */
#include "hazard.h"

static atomic_bool done;

static void *work_briefly(void *unused)
{
	churn();
	return unused;
}

static void *stay_busy(void *unused)
{
	FOR_CPU_SECONDS(0.15) {
		work(0.005);
		pthread_join(start_thread(work_briefly, nullptr), nullptr);
	}
	done = 1;
	return unused;
}

int main(void)
{
	work(0.05); /* glibc sets up that signal at the first pthread_create */
	pthread_t threads[] = { start_thread(stay_busy, nullptr), start_thread(stay_busy, nullptr) };
	while (!done) {
		CHECK(setgid(getgid()) == 0, "setgid: %m");
		usleep(200);
	}
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], nullptr);
	return ok();
}
