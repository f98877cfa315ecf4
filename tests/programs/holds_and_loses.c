/* holds_and_loses SCENE [ARGUMENT [SECONDS]]: blocks that are held in every way, and blocks that are lost in every
 * shape. */
#include "chores.h"

#include <dlfcn.h>
#include <error.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define MAP(size, flags, fd) mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | (flags), fd, 0)

enum { PAGE = 4096, WORKERS = 4, TABLE = 200000 };

void *by_start, *by_middle, *by_empty, *by_guarded, *by_chain, *after_table, *table[TABLE];
void **by_slack;
thread_local void *by_thread;

static sem_t ready;
static const char *argument;

CENTRE void **kept(size_t size)
{
	return used(calloc(1, size));
}

CENTRE void **lost(size_t size)
{
	return used(calloc(1, size));
}

CENTRE void lose_list(void)
{
	void **list = nullptr;

	for (int i = 0; i < 100; i++) {
		void **block = lost(30);

		*block = list;
		list = block;
	}
}

CENTRE void lose_cycle(void)
{
	void **first = lost(200), **second = lost(300);

	*first = second;
	*second = first;
	used(first);
}

CENTRE void lose_children(void)
{
	void **parent = kept(800);

	for (int i = 0; i < 100; i++)
		parent[i] = lost(50);
	free(used(parent));
}

static void *realloc_nothing(size_t size)
{
	return realloc(used(nullptr), size);
}

static void *realloc_up(size_t size)
{
	return realloc(by_start, size);
}

/* The next block has the freed one's pointers in it. */
CENTRE void lose_behind_stale_pointers(size_t size, void *(*allocate)(size_t))
{
	void **parent = kept(size);

	for (int i = 0; i < 50; i++)
		parent[size / sizeof(*parent) - 1 - i] = lost(60);
	free(used(parent));
	table[size] = allocate(size);
}

CENTRE void *lose_in_thread(void *unused)
{
	by_thread = lost(7000);
	return unused;
}

/* malloc's own pointer to the free space that follows is also one into this block's last word. */
CENTRE void lose_last(void)
{
	lost(100008);
}

/* 3,000, 500, 5,000, 12,000, 7,000 and 100,008 bytes. */
CENTRE void loses(void)
{
	pthread_t thread;

	lose_list();
	lose_cycle();
	lose_children();
	by_start = kept(1);
	lose_behind_stale_pointers(400, malloc);
	lose_behind_stale_pointers(512, realloc_nothing);
	lose_behind_stale_pointers(2000, realloc_up);
	lose_behind_stale_pointers(60000, malloc);
	pthread_create(&thread, nullptr, lose_in_thread, nullptr);
	pthread_join(thread, nullptr);
	lose_last();
}

CENTRE void map_arena(void)
{
	size_t size = (size_t)64 << 30;
	void **arena = MAP(size, MAP_ANONYMOUS | MAP_NORESERVE, -1);

	if (arena == MAP_FAILED)
		arena = MAP(size = PAGE, MAP_ANONYMOUS, -1);
	arena[size / sizeof(*arena) - 1] = kept(6000);
}

CENTRE void guard_block(void)
{
	void **block = by_guarded = memalign(PAGE, 3 * PAGE);

	memset(block, 0, 3 * PAGE);
	block[2 * PAGE / sizeof(*block)] = kept(712);
	mprotect((char *)block + PAGE, PAGE, PROT_NONE);
}

CENTRE void *wait_holding(void *name)
{
	[[maybe_unused]] void *volatile block = kept(9000);

	pthread_setname_np(pthread_self(), name);
	by_thread = kept(10000);
	sem_post(&ready);
	poll(nullptr, 0, -1);
	abort();
	return used(block);
}

CENTRE void holds(void)
{
	pthread_key_t key;
	pthread_t thread;

	by_start = kept(1000);
	by_middle = (char *)kept(2000) + 1999;
	by_empty = kept(0);
	by_thread = kept(3000);
	pthread_key_create(&key, nullptr);
	pthread_setspecific(key, kept(4000));
	*(void **)MAP(PAGE, 0, open("/dev/zero", O_RDONLY)) = kept(5000);
	by_slack = kept(10);
	by_slack[malloc_usable_size(by_slack) / sizeof(void *) - 1] = kept(990);
	map_arena();
	guard_block();
	environ[0] = strcpy((char *)kept(7000), "A=B");
	((void (*)(void *))dlsym(dlopen(argument, RTLD_NOW), "keep"))(kept(11000));
	pthread_create(&thread, nullptr, wait_holding, "waiter");
	sem_wait(&ready);

	[[maybe_unused]] void *volatile local = kept(8000);

	exit(0);
	used(local);
}

/* Keeps moving the only pointer to a list, and the block that has that pointer. */
CENTRE void *juggle(void *unused)
{
	void **holder = kept(16);

	*holder = hold(100);
	sem_post(&ready);
	for (size_t round = 0;; round++) {
		void **other = kept(16 + round % 3000);

		holder = realloc(holder, 16 + round * 7 % 5000);
		*other = *holder;
		free(used(holder));
		holder = other;
	}
	return unused;
}

CENTRE void *end_soon(void *block)
{
	free(block);
	return nullptr;
}

CENTRE void *start_threads(void *unused)
{
	for (pthread_t thread;; pthread_join(thread, nullptr))
		pthread_create(&thread, nullptr, end_soon, kept(100));
	return unused;
}

CENTRE void *read_for_ever(void *unused)
{
	int ends[2];
	FILE *stream = pipe(ends) == 0 ? fdopen(ends[0], "r") : nullptr;

	if (stream)
		getc(stream);
	abort();
	return unused;
}

CENTRE void busy(void)
{
	pthread_t thread;

	lose_list();
	pthread_create(&thread, nullptr, start_threads, nullptr);
	pthread_create(&thread, nullptr, read_for_ever, nullptr);
	for (int i = 0; i < WORKERS; i++) {
		pthread_create(&thread, nullptr, i ? juggle : wait_holding, "waiter");
		sem_wait(&ready);
	}
}

CENTRE void *outlive(void *main_thread)
{
	[[maybe_unused]] void *volatile local = kept(8000);

	pthread_join((pthread_t)main_thread, nullptr);
	exit(0);
	return used(local);
}

CENTRE void exit_in_coroutine(void)
{
	[[maybe_unused]] void *volatile local = kept(500);

	exit(0);
	used(local);
}

/* Loses 3,000 bytes, and leaves by the way that the argument names. */
CENTRE void leaves(void)
{
	static ucontext_t here, there;
	[[maybe_unused]] void *volatile local = kept(8000);
	pthread_t thread;

	by_start = kept(1000);
	lose_list();
	if (strcmp(argument, "_exit") == 0)
		_exit(0);
	if (strcmp(argument, "error") == 0)
		error(256, 0, "exits inside libc");
	if (strcmp(argument, "thread") == 0) {
		free(local);
		pthread_create(&thread, nullptr, outlive, (void *)pthread_self());
		pthread_exit(nullptr);
	}
	getcontext(&there);
	there.uc_stack = (stack_t){ .ss_sp = kept(200000), .ss_size = 200000 };
	makecontext(&there, exit_in_coroutine, 0);
	swapcontext(&here, &there);
}

CENTRE void forks(void)
{
	void **parents = by_start = kept(1000);

	if (fork() == 0) {
		*parents = kept(2000);
		lose_list();
		return;
	}
	wait(nullptr);
}

/* A table, and a long chain through blocks of many rows in no order. */
CENTRE void large(void)
{
	for (int i = 0; i < TABLE; i++)
		table[i] = kept(10);
	after_table = kept(3000);
	for (long i = atol(argument); i > 0; i--) {
		void **block = kept(random() % 8 ? 8 << random() % 3 : 8 << random() % 6);

		*block = by_chain;
		by_chain = block;
	}
}

/* Held by its end, where it holds another. It is never touched otherwise. */
CENTRE void huge(void)
{
	size_t words = (size_t)atol(argument) / sizeof(void *);
	void **block = kept(words * sizeof(void *));

	if (!block)
		exit(77);
	block[words - 1] = kept(1000);
	by_middle = &block[words - 1];
}

/* Each number gives another stack. */
CENTRE void **kept_by_path(long path, int depth)
{
	if (!depth)
		return kept(3 * sizeof(void *));
	if (path % 2)
		return used(kept_by_path(path / 2, depth - 1));
	return kept_by_path(path / 2, depth - 1);
}

/* A tree in which nearly every block is reached through a sequence of stacks of its own. */
CENTRE void tangles(void)
{
	long count = atol(argument);
	void ***blocks = (void ***)kept((size_t)count * sizeof(*blocks));

	by_chain = blocks[0] = kept_by_path(0, 0);
	for (long i = 1; i < count; i++)
		blocks[(i - 1) / 3][(i - 1) % 3] = blocks[i] = kept_by_path(random(), 8);
	free(blocks);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenes[] = { { "loses", loses }, { "holds", holds }, { "busy", busy },       { "leaves", leaves },
		       { "forks", forks }, { "large", large }, { "tangles", tangles }, { "huge", huge } };

	argument = argv[argc > 2 ? 2 : 1];
	compute(argc > 3 ? atof(argv[3]) : 0);
	sem_init(&ready, 0, 0);
	for (size_t i = 0; i < sizeof(scenes) / sizeof(scenes[0]); i++)
		if (strcmp(argv[1], scenes[i].name) == 0)
			scenes[i].run();
	return 0;
}
