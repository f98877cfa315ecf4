/* Exits while new threads, which may not have run yet, have the only pointers to their blocks. One block is lost. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *keep(void *block)
{
	void *volatile mine = block;

	pause();
	return mine;
}

static void *drop(void *)
{
	return nullptr;
}

[[gnu::noinline]] static pthread_t hand_over(void *(*routine)(void *), size_t size)
{
	pthread_t thread;

	pthread_create(&thread, nullptr, routine, malloc(size));
	return thread;
}

[[gnu::noinline]] static void wipe_stack(void)
{
	char stale[8192];

	explicit_bzero(stale, sizeof(stale));
}

int main(void)
{
	pthread_join(hand_over(drop, 7000), nullptr);
	for (int i = 0; i < 3; i++)
		hand_over(keep, 100);
	wipe_stack();
}
