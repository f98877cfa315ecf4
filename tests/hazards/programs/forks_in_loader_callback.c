/* Forks inside a dl_iterate_phdr callback, and while another thread is inside one.
 * In the child the loader's lock is held for ever, so nothing there may ask for it. */
#include "hazard.h"
#include <link.h>

/* A thread that polled would keep ending the child's turn before the kernel's tick. */
static pthread_barrier_t meeting;

static NOINLINE void fork_and_work(void)
{
	pid_t child = fork();
	if (child == 0) {
		work(0.15);
		_exit(7);
	}
	expect_exit(child, 7);
}

static int fork_here(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)object, (void)size, (void)unused;
	fork_and_work();
	return 1;
}

static int stay_here(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)object, (void)size, (void)unused;
	pthread_barrier_wait(&meeting);
	pthread_barrier_wait(&meeting);
	return 1;
}

static void *list_objects(void *unused)
{
	dl_iterate_phdr(stay_here, nullptr);
	return unused;
}

static NOINLINE void fork_beside_callback(void)
{
	pthread_barrier_init(&meeting, nullptr, 2);
	pthread_t lister = start_thread(list_objects, nullptr);
	pthread_barrier_wait(&meeting);
	fork_and_work();
	pthread_barrier_wait(&meeting);
	pthread_join(lister, nullptr);
}

int main(void)
{
	dl_iterate_phdr(fork_here, nullptr);
	fork_beside_callback();
	return ok();
}
