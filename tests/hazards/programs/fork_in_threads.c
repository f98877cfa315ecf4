/* Forks while other threads allocate; each child goes on allocating and exits normally.
 * A child must not inherit a lock held by a thread that no longer exists. */
#include "hazard.h"

static atomic_bool done;

static void *allocate(void *unused)
{
	while (!done)
		churn();
	return unused;
}

int main(void)
{
	pthread_t threads[2];
	for (int i = 0; i < 2; i++)
		threads[i] = start_thread(allocate, nullptr);
	for (int forks = 0; within(0.3) || forks < 30; forks++) {
		pid_t child = fork();
		if (child == 0) {
			work(0.003);
			exit(7);
		}
		expect_exit(child, 7);
	}
	done = 1;
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], nullptr);
	return ok();
}
