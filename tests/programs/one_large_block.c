/* One thread makes and frees a large block again and again, while many others churn small ones. Prints its size. */
#include "players.h"

#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

enum { THREADS = 16, LARGE = 4000000, SMALL = 100, SMALL_BLOCKS = 40, ROUNDS = 1000 };

static int done;

static void churn_small(void)
{
	void *blocks[SMALL_BLOCKS];

	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < SMALL_BLOCKS; i++)
			blocks[i] = used(malloc(SMALL));
		for (int i = 0; i < SMALL_BLOCKS; i++)
			free(blocks[i]);
		usleep(300);
	}
	__atomic_add_fetch(&done, 1, __ATOMIC_RELAXED);
}

static void *play(void *number)
{
	if (number)
		churn_small();
	while (!number && __atomic_load_n(&done, __ATOMIC_RELAXED) < THREADS - 1)
		free(used(malloc(LARGE)));
	return nullptr;
}

int main(void)
{
	mallopt(M_MMAP_THRESHOLD, 2 * LARGE); /* so that the thread spends its time in the profiler */
	mallopt(M_TRIM_THRESHOLD, 4 * LARGE);
	play_in_threads(play, THREADS);
	printf("%d\n", LARGE);
	return 0;
}
