/* thread_after_thread COUNT: starts that many threads, a few at a time. Each allocates one block. */
#include "chores.h"

#include <pthread.h>

enum { BATCH = 10 };

CENTRE void *live_briefly(void *unused)
{
	release(hold(1));
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[BATCH];

	for (int left = argc > 1 ? atoi(argv[1]) : 0; left > 0; left -= BATCH) {
		for (int i = 0; i < BATCH; i++)
			if (pthread_create(&threads[i], nullptr, live_briefly, nullptr))
				return 1;
		for (int i = 0; i < BATCH; i++)
			pthread_join(threads[i], nullptr);
	}
	return 0;
}
