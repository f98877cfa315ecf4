/* replaces_inherited BLOCKS GENERATIONS: a forked child churns until it samples sparsely, and then replaces its
 * parent's blocks one by one, so that its own heap grows while the allocator's does not. Its own child may do the same.
 */
#include "chores.h"

#include <sys/wait.h>
#include <unistd.h>

enum { MOST_BLOCKS = 200000, SIZE = 100 };

static void *blocks[MOST_BLOCKS];

CENTRE void replace(int count)
{
	for (int i = 0; i < count; i++) {
		if (i % 2) {
			free(blocks[i]);
			blocks[i] = nullptr;
		}
		blocks[i] = used(realloc(blocks[i], SIZE));
	}
}

int main(int argc, char **argv)
{
	int count = argc > 2 ? atoi(argv[1]) : 0;

	if (count < 1 || count > MOST_BLOCKS)
		return 2;
	for (int i = 0; i < count; i++)
		blocks[i] = used(malloc(SIZE));
	for (int generation = 0; generation < atoi(argv[2]); generation++) {
		if (fork() != 0)
			return wait(nullptr) < 0;
		for (int i = 0; i < 300000; i++)
			free(used(malloc(2000)));
		replace(count);
	}
	return 0;
}
