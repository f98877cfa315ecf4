/* Starts two thousand short threads whose key destructors allocate, in every destructor round.
 * A dying thread must still be able to allocate, and must leave no descriptor or mapping behind. */
#include "hazard.h"
#include <fcntl.h>

enum { BATCH = 8, BATCHES = 250 };

static pthread_key_t key;
static atomic_int destructor_calls;

static void destroy(void *block)
{
	free(block);
	churn();
	destructor_calls++;
	static thread_local int rounds;
	if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS)
		pthread_setspecific(key, malloc(64));
}

static void *live_briefly(void *unused)
{
	pthread_setspecific(key, calloc(1, 64));
	work(0.00015);
	return unused;
}

/* Descriptors open plus mappings present. */
static int count_resources(void)
{
	int count = 0;
	FILE *maps = fopen("/proc/self/maps", "r");
	CHECK(maps, "cannot list mappings: %m");
	for (int c; (c = getc(maps)) != EOF;)
		count += c == '\n';
	fclose(maps);
	for (int fd = 0; fd < 4096; fd++)
		count += fcntl(fd, F_GETFD) != -1;
	return count;
}

int main(void)
{
	pthread_key_create(&key, destroy);
	int before = count_resources();
	for (int batch = 0; batch < BATCHES; batch++) {
		pthread_t threads[BATCH];
		for (int i = 0; i < BATCH; i++)
			threads[i] = start_thread(live_briefly, nullptr);
		for (int i = 0; i < BATCH; i++)
			pthread_join(threads[i], nullptr);
	}
	int growth = count_resources() - before;
	CHECK(growth < 300, "%d more descriptors and mappings than at the start", growth);
	CHECK(destructor_calls == BATCH * BATCHES * PTHREAD_DESTRUCTOR_ITERATIONS, "destructors ran %d times",
	      destructor_calls);
	return ok();
}
