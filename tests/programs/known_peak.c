/* known_peak SHAPE THREADS: the threads together take the heap to a peak, whose size it prints. */
#include "players.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

enum { MOST_BLOCKS = 1 << 19, CHURN = 200000 };

/* The peak is `blocks` blocks, shared among the threads. Of each hundred, `large_percent` are large. */
static const struct shape {
	const char *name;
	int blocks, small, large, large_percent;
	int churn_size; /* of the blocks that come and go, one at a time, before and after each peak */
	int peaks;
	int scratch_size; /* of a block that comes and goes with each one that stays */
	int alignment;	  /* of those that stay */
	int first_size;	  /* from which each is shrunk */
} shapes[] = {
	{ "tiny", 4, 25, 0, 0, 100, 3, 0, 0, 0 },
	{ "tiny-among-large", 4, 25, 0, 0, 10000, 3, 0, 0, 0 },
	{ "small-spike", 40000, 8, 0, 0, 4000, 1, 0, 0, 0 },
	{ "mixed-spike", 20000, 4, 2000, 2, 4000, 1, 0, 0, 0 },
	{ "sawtooth", 20000, 4, 2000, 2, 0, 40, 0, 0, 0 },
	{ "among-temporaries", 40000, 40, 0, 0, 4000, 2, 3000, 0, 0 },
	{ "little-each", 20000, 120, 0, 0, 100, 1, 0, 0, 0 },
	{ "buffers", 16, 1000000, 0, 0, 100, 1, 0, 0, 0 },
	{ "large", 400000, 24, 5000, 1, 1000, 2, 0, 0, 0 },
	{ "aligned", 3000, 100, 0, 0, 4000, 1, 0, 4096, 0 },
	{ "cache-aligned", 15000, 8, 0, 0, 4000, 1, 0, 64, 0 },
	{ "aligned-among-temporaries", 20000, 8, 0, 0, 4000, 1, 200, 64, 0 },
	{ "pages-among-temporaries", 3000, 100, 0, 0, 4000, 1, 200, 4096, 0 },
	{ "shrunk", 40000, 4, 0, 0, 4000, 1, 0, 0, 1000 },
};

static const struct shape *shape;
static int threads;
static void *blocks[MOST_BLOCKS];
static pthread_barrier_t barrier;

static int size_of(int block)
{
	return block % 100 < shape->large_percent ? shape->large : shape->small;
}

static void *make(int size)
{
	if (shape->first_size)
		return realloc(used(malloc(shape->first_size)), size);
	return shape->alignment ? memalign(shape->alignment, size) : malloc(size);
}

CENTRE void churn(void)
{
	for (int i = 0; shape->churn_size && i < CHURN / threads; i++)
		free(used(malloc(shape->churn_size)));
	pthread_barrier_wait(&barrier);
}

CENTRE void fill(int thread)
{
	for (int i = thread; i < shape->blocks; i += threads) {
		blocks[i] = used(make(size_of(i)));
		if (shape->scratch_size)
			free(used(malloc(shape->scratch_size)));
	}
	pthread_barrier_wait(&barrier);
}

/* Each thread frees what its neighbour made. */
CENTRE void empty(int thread)
{
	for (int i = (thread + 1) % threads; i < shape->blocks; i += threads)
		free(blocks[i]);
	pthread_barrier_wait(&barrier);
}

CENTRE void *play(void *thread)
{
	for (int i = 0; i < shape->peaks; i++) {
		churn();
		fill((int)(long)thread);
		empty((int)(long)thread);
	}
	churn();
	return nullptr;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 2 && i < sizeof(shapes) / sizeof(*shapes); i++)
		if (strcmp(argv[1], shapes[i].name) == 0)
			shape = &shapes[i];
	if (!shape || (threads = atoi(argv[2])) < 1 || threads > MOST_THREADS)
		return 2;
	pthread_barrier_init(&barrier, nullptr, threads);
	play_in_threads(play, threads);

	long peak = shape->scratch_size + (shape->first_size ? shape->first_size - shape->small : 0);

	for (int i = 0; i < shape->blocks; i++)
		peak += size_of(i);
	setvbuf(stdout, nullptr, _IONBF, 0); /* a buffer would outweigh the tiny heaps */
	printf("%ld\n", peak > shape->churn_size ? peak : shape->churn_size);
	return 0;
}
