/* Makes, resizes and frees small blocks at random, and is now and then refused. Prints the bytes and calls that
 * succeeded, and the peak. Halfway, the blocks become ten times smaller. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCKS = 20000, STEPS = 1000000, LARGEST = 3000 };

static void *blocks[BLOCKS];
static size_t sizes[BLOCKS], bytes, calls, live, peak;
static volatile size_t too_much = SIZE_MAX / 4;

static void change(size_t i, size_t size, int way)
{
	if (way == 0) {
		free(blocks[i]);
		blocks[i] = nullptr;
		size = 0;
	} else if (way == 1 && !blocks[i]) {
		blocks[i] = calloc(size, 1);
	} else {
		blocks[i] = realloc(blocks[i], size);
	}
	bytes += size;
	calls += size != 0;
	live += size - sizes[i];
	sizes[i] = size;
	peak = live > peak ? live : peak;
}

[[gnu::noinline]] static void churn(void)
{
	for (int step = 0; step < STEPS; step++) {
		size_t i = (size_t)rand() % BLOCKS, largest = step < STEPS / 2 ? LARGEST : LARGEST / 10;

		change(i, 1 + (size_t)rand() % largest, rand() % 4);
		if (step % 1000 == 0 && realloc(blocks[i], too_much))
			abort();
	}
}

int main(void)
{
	churn();
	printf("%zu %zu %zu\n", bytes, calls, peak);
}
