/* Starts again under a limit on its address space, maps all that is left, and goes on working in new functions and
 * in a new thread. Most of the space must be its own, and nothing may need more when there is none. */
#include "hazard.h"
#include <malloc.h>
#include <sys/resource.h>

enum { LIMIT = 256 << 20, HEAP = 4 << 20, STACK_SIZE = 256 << 10 };

static size_t map_all_that_is_left(void)
{
	size_t mapped = 0;
	for (size_t size = LIMIT; size >= 4096; size /= 2)
		while (mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED)
			mapped += size;
	return mapped;
}

static void *when_full(void *unused)
{
	work(0.2);
	return unused;
}

/* The heap is grown now and kept, so that malloc needs no more space later. */
static void reserve_heap(void)
{
	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, LIMIT);
	free(opaque(malloc(HEAP)));
}

int main(int argc, char **argv)
{
	if (argc == 1) {
		CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){ LIMIT, LIMIT }) == 0, "setrlimit: %m");
		execl(own_path(""), argv[0], "limited", (char *)nullptr);
		CHECK(0, "exec: %m");
	}
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, guarded_stack(STACK_SIZE), STACK_SIZE);
	reserve_heap();
	size_t mapped = map_all_that_is_left();
	CHECK(mapped > LIMIT / 4 * 3, "only %zu MiB were left for the program", mapped >> 20);
	when_full(nullptr);
	int error = pthread_create(&thread, &attributes, when_full, nullptr);
	CHECK(error == 0, "pthread_create: %s", strerror(error));
	pthread_join(thread, nullptr);
	return ok();
}
