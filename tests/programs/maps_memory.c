/* maps_memory SCENE: mappings whose sizes are known, in MiB. */
#include "chores.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define WRITABLE (PROT_READ | PROT_WRITE)

enum { THREADS = 4, ROUNDS = 5000, PAGE = 4096 };

[[gnu::always_inline]] static inline char *map(void *at, size_t size, int protection)
{
	char *memory = mmap(at, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);

	if (memory == MAP_FAILED)
		abort();
	return memory;
}

CENTRE void keep_3(void)
{
	map(nullptr, 3 * MIB - 100, WRITABLE);
}

CENTRE void map_50_briefly(void)
{
	munmap(map(nullptr, 50 * MIB, WRITABLE), 50 * MIB);
}

CENTRE void cut_10_to_6(void)
{
	char *memory = map(nullptr, 10 * MIB, WRITABLE);

	munmap(memory, MIB);
	munmap(memory + 4 * MIB, 2 * MIB);
	munmap(memory + 9 * MIB, MIB);
	munmap(memory + 2 * MIB + 1, MIB); /* fails */
}

CENTRE char *map_2(void)
{
	return map(nullptr, 2 * MIB, WRITABLE);
}

CENTRE void grow_to_7(char *memory)
{
	used(mremap(memory, 2 * MIB, 7 * MIB, MREMAP_MAYMOVE));
}

CENTRE char *reserve(void)
{
	return map(nullptr, 1000 * MIB, PROT_NONE);
}

CENTRE void commit_5_keep_4(char *room)
{
	mprotect(room + MIB, 5 * MIB, WRITABLE);
	mprotect(room + MIB, 2 * MIB, PROT_READ);
	mprotect(room + 3 * MIB, MIB, PROT_NONE);
}

CENTRE void place_8(char *at)
{
	map(at, 8 * MIB, WRITABLE);
}

CENTRE void cover_with_file(char *at)
{
	used(mmap(at, 3 * MIB, PROT_READ, MAP_PRIVATE | MAP_FIXED, open("/proc/self/exe", O_RDONLY), 0));
}

CENTRE void allocate_20(void)
{
	used(malloc(20 * MIB));
}

CENTRE void shapes(void)
{
	char *room = reserve();

	keep_3();
	map_50_briefly();
	cut_10_to_6();
	grow_to_7(map_2());
	commit_5_keep_4(room);
	place_8(room + 100 * MIB);
	cover_with_file(room + 101 * MIB);
	allocate_20();
}

/* Each thread is often given the address that another has just released. */
CENTRE void *churn(void *unused)
{
	for (int i = 0; i < ROUNDS; i++)
		munmap(map(nullptr, 2 * PAGE, WRITABLE), i % 10 ? 2 * PAGE : PAGE);
	return unused;
}

CENTRE void threads(void)
{
	pthread_t all[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&all[i], nullptr, churn, nullptr);
	for (int i = 0; i < THREADS; i++)
		pthread_join(all[i], nullptr);
}

CENTRE void forks(void)
{
	char *inherited = map_2();

	if (fork() == 0) {
		keep_3();
		munmap(inherited, 2 * MIB);
	}
	wait(nullptr);
}

int main(int argc, char **argv)
{
	const char *scene = argv[argc - 1];

	(strcmp(scene, "threads") == 0 ? threads : strcmp(scene, "forks") == 0 ? forks : shapes)();
	return 0;
}
