/* Drops a cache in a pthread_atfork handler, as libraries do. Theirs are registered before a profiler's, so they run
 * in a child that the profiler has not heard of yet. */
#include "hazard.h"

static void *cache;

static void drop_cache(void)
{
	free(cache);
}

static void register_early(void)
{
	pthread_atfork(nullptr, nullptr, drop_cache);
}

[[gnu::used, gnu::section(".preinit_array")]] static void (*const early)(void) = register_early;

int main(void)
{
	cache = opaque(malloc(100));
	work(0.1);

	pid_t child = fork();

	if (child == 0)
		exit(7);
	expect_exit(child, 7);
	return ok();
}
