/* Works in threads and a child under a sanitizer, which must find nothing. With an argument, it leaks a block from
 * each kind of allocation, and the sanitizer must name the caller. */
#include "hazard.h"

static NOINLINE void *serve(void *)
{
	work(0.15);
	return nullptr;
}

static NOINLINE void leak()
{
	void *aligned;

	for (int i = 0; i < 100; i++) {
		opaque(malloc(10));
		opaque(calloc(10, 2));
		opaque(realloc(opaque(malloc(1)), 30));
		opaque(new char[40]);
		CHECK(posix_memalign(&aligned, 64, 50) == 0, "posix_memalign failed");
	}
}

int main(int count, char **)
{
	if (count > 1) {
		leak();
		return ok();
	}

	pthread_t thread = start_thread(serve, nullptr);

	work(0.15);
	pthread_join(thread, nullptr);

	pid_t child = fork();

	if (child == 0)
		_exit(serve(nullptr) ? 1 : 0);
	expect_exit(child, 0);
	return ok();
}
