/* Threads churn and then wait, and the process is killed. Prints how many bytes they allocated. */
#include "chores.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { THREADS = 32, ROUNDS = 20000, SIZE = 64 };

static pthread_barrier_t barrier;

static void *churn(void *)
{
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < ROUNDS; i++)
		free(used(malloc(SIZE)));
	pthread_barrier_wait(&barrier);
	pause();
	return nullptr;
}

int main(void)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, nullptr, THREADS + 1);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&thread, nullptr, churn, nullptr);
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	dprintf(STDOUT_FILENO, "%d\n", THREADS * ROUNDS * SIZE);
	raise(SIGKILL);
}
