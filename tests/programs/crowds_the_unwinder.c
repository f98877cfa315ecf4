/* Many threads meet new stacks all the time, so that ticks find the profiler's locks taken. Each allocates one block at
 * the end of every path. */
#include "chores.h"

#include <pthread.h>

enum { THREADS = 8, DEPTH = 14 };

CENTRE void fork_in_the_road(int steps);

CENTRE void left(int steps)
{
	fork_in_the_road(steps);
}

CENTRE void right(int steps)
{
	fork_in_the_road(steps);
}

CENTRE void fork_in_the_road(int steps)
{
	if (steps) {
		left(steps - 1);
		right(steps - 1);
		return;
	}
	release(hold(1));
	for (int i = 0; i < 5000; i++)
		used(nullptr);
}

CENTRE void *wander(void *unused)
{
	fork_in_the_road(DEPTH);
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], nullptr, wander, nullptr);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], nullptr);
}
