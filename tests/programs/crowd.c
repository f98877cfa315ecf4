/* crowd THREADS BLOCKS: after some churn, each thread holds a few small blocks. Prints how many bytes that makes. */
#include "players.h"

#include <stdio.h>

enum { BLOCK = 120, MOST_BLOCKS = 1000, ROUNDS = 500, CHURN_BLOCKS = 8 };

static int blocks;
static pthread_barrier_t barrier;

static void fill(void **held, int count)
{
	for (int i = 0; i < count; i++)
		held[i] = used(malloc(BLOCK));
}

static void empty(void **held, int count)
{
	for (int i = 0; i < count; i++)
		free(held[i]);
}

/* The others wait for the first to be done, so that the heap stays high however the threads are scheduled. */
static void *play(void *number)
{
	void *held[MOST_BLOCKS];

	pthread_barrier_wait(&barrier);
	for (int i = 0; i < ROUNDS; i++) {
		fill(held, CHURN_BLOCKS);
		empty(held, CHURN_BLOCKS);
	}
	pthread_barrier_wait(&barrier);
	fill(held, blocks);
	pthread_barrier_wait(&barrier);
	empty(held, number ? 0 : blocks);
	pthread_barrier_wait(&barrier);
	empty(held, number ? blocks : 0);
	return nullptr;
}

int main(int argc, char **argv)
{
	int threads = argc > 2 ? atoi(argv[1]) : 0;

	if (threads < 1 || threads > MOST_THREADS || (blocks = atoi(argv[2])) > MOST_BLOCKS)
		return 2;
	pthread_barrier_init(&barrier, nullptr, threads);
	play_in_threads(play, threads);
	printf("%d\n", threads * blocks * BLOCK);
	return 0;
}
