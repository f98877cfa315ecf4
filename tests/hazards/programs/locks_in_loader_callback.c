/* Takes a lock inside a dl_iterate_phdr callback, while the lock's holder allocates from code not seen before.
 * If an allocation or a tick waits for the loader's lock, the two threads wait for each other. */
#include "hazard.h"
#include <link.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool in_callback;

static int take_lock(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)object, (void)size, (void)unused;
	in_callback = 1;
	pthread_mutex_lock(&lock);
	work(0.1);
	pthread_mutex_unlock(&lock);
	return 1;
}

static void *list_objects(void *unused)
{
	dl_iterate_phdr(take_lock, nullptr);
	return unused;
}

static NOINLINE void while_loader_is_locked(void)
{
	free(own_path(""));
	work(0.2);
}

int main(void)
{
	pthread_mutex_lock(&lock);
	pthread_t lister = start_thread(list_objects, nullptr);
	while (!in_callback)
		sched_yield();
	while_loader_is_locked();
	pthread_mutex_unlock(&lock);
	pthread_join(lister, nullptr);
	return ok();
}
