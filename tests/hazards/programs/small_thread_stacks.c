/* Runs threads on 32 KiB stacks and keeps half of each in use while working.
 * Ticks, allocation hooks and added thread-local data must fit in what is left. */
#include "hazard.h"

enum { THREADS = 4, STACK_SIZE = 32 << 10, BUFFER_SIZE = 16 << 10 };

static void *work_over_buffer(void *unused)
{
	char buffer[BUFFER_SIZE];
	memset(buffer, 'x', sizeof buffer);
	opaque(buffer);
	work(0.1);
	opaque(buffer);
	for (size_t i = 0; i < sizeof buffer; i++)
		CHECK(buffer[i] == 'x', "the stack buffer changed");
	return unused;
}

int main(void)
{
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	CHECK(pthread_attr_setstacksize(&attributes, STACK_SIZE) == 0, "stack size refused");
	pthread_t threads[THREADS];
	for (int i = 0; i < THREADS; i++) {
		int error = pthread_create(&threads[i], &attributes, work_over_buffer, nullptr);
		CHECK(error == 0, "pthread_create: %s", strerror(error));
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], nullptr);
	return ok();
}
