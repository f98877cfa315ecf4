/* keeps_busy SECONDS DEPTH: two threads allocate and free, on 2^DEPTH stacks, for that much CPU time each.
 * Each counts its finished allocations in the file "progress", which outlasts a kill. */
#include "chores.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 2, HELD = 64 };

static double seconds;
static int depth;

CENTRE void *choose(unsigned path, int steps);

CENTRE void *left(unsigned path, int steps)
{
	return choose(path, steps);
}

CENTRE void *right(unsigned path, int steps)
{
	return choose(path, steps);
}

CENTRE void *choose(unsigned path, int steps)
{
	if (!steps)
		return hold(1);
	return (path & 1 ? left : right)(path >> 1, steps - 1);
}

CENTRE void *keep_busy(void *counter)
{
	void *held[HELD] = {};

	for (unsigned turn = 0; thread_seconds() < seconds; turn++) {
		release(held[turn % HELD]);
		held[turn % HELD] = choose(turn, depth);
		++*(atomic_long *)counter;
		for (int i = 0; i < 20000; i++)
			used(nullptr);
	}
	return nullptr;
}

int main(int argc, char **argv)
{
	int fd = open("progress", O_RDWR | O_CREAT | O_TRUNC, 0600);
	pthread_t threads[THREADS];
	atomic_long *progress;

	if (argc != 3 || ftruncate(fd, sizeof *progress))
		return 2;
	seconds = atof(argv[1]);
	depth = atoi(argv[2]);
	progress = mmap(nullptr, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], nullptr, keep_busy, progress);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], nullptr);
	return 0;
}
