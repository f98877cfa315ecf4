/* Names each of a hundred threads right after creating it, so that some are still starting. Each then allocates. */
#include "chores.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 100 };

static pthread_barrier_t all_named;

CENTRE void *work(void *unused)
{
	pthread_barrier_wait(&all_named);
	release(hold(1));
	return unused;
}

int main(void)
{
	pthread_t threads[THREADS];
	char name[16];

	pthread_barrier_init(&all_named, nullptr, THREADS + 1);
	for (int i = 0; i < THREADS; i++) {
		snprintf(name, sizeof(name), "worker-%d", i);
		if (pthread_create(&threads[i], nullptr, work, nullptr))
			return 1;
		for (int delay = 0; delay < 1000 * i; delay++)
			used(nullptr);
		pthread_setname_np(threads[i], name);
	}
	pthread_barrier_wait(&all_named);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], nullptr);
	return 0;
}
