/* Many threads churn one after another, and then wait with nothing in hand. Prints the most that one held. */
#include "players.h"

#include <stdio.h>

enum { BLOCK = 120, MOST_BLOCKS = 250, ROUNDS = 200 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static void *play(void *number)
{
	void *held[MOST_BLOCKS];

	random_state = (uintptr_t)number;
	pthread_barrier_wait(&barrier);
	pthread_mutex_lock(&turn);
	for (int round = 0; round < ROUNDS; round++) {
		size_t count = between(1, MOST_BLOCKS);

		for (size_t i = 0; i < count; i++)
			held[i] = used(malloc(BLOCK));
		while (count)
			free(held[--count]);
	}
	pthread_mutex_unlock(&turn);
	pthread_barrier_wait(&barrier);
	return nullptr;
}

int main(void)
{
	pthread_barrier_init(&barrier, nullptr, MOST_THREADS);
	play_in_threads(play, MOST_THREADS);
	printf("%d\n", MOST_BLOCKS * BLOCK);
	return 0;
}
