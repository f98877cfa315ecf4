/* For programs that play one script in several threads, the same way in every run. */
#ifndef PLAYERS_H
#define PLAYERS_H

#include "chores.h"

#include <pthread.h>
#include <stdint.h>

enum { MOST_THREADS = 64 };

static thread_local uint64_t random_state;

static inline size_t between(size_t least, size_t most)
{
	random_state = random_state * 6364136223846793005U + 1442695040888963407U;
	return least + (random_state >> 33) % (most - least + 1);
}

/* Each gets its number. The calling thread is number 0. */
static inline void play_in_threads(void *(*play)(void *), int count)
{
	pthread_t others[MOST_THREADS];

	for (long i = 1; i < count; i++)
		pthread_create(&others[i], nullptr, play, (void *)i);
	play(nullptr);
	for (long i = 1; i < count; i++)
		pthread_join(others[i], nullptr);
}

#endif
