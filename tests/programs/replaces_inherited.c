/* A forked child churns until it samples sparsely, and then replaces its parent's 20 MB of blocks one by one, so that
 * its own heap grows while the allocator's does not. */
#include "chores.h"

#include <sys/wait.h>
#include <unistd.h>

enum { BLOCKS = 200000, SIZE = 100 };

static void *blocks[BLOCKS];

CENTRE void replace(void)
{
	for (int i = 0; i < BLOCKS; i++) {
		free(blocks[i]);
		blocks[i] = used(malloc(SIZE));
	}
}

int main(void)
{
	for (int i = 0; i < BLOCKS; i++)
		blocks[i] = used(malloc(SIZE));
	if (fork() != 0)
		return wait(NULL) < 0;
	for (int i = 0; i < 300000; i++)
		free(used(malloc(2000)));
	replace();
	return 0;
}
