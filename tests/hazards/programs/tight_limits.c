/* Gives up opening descriptors and growing files past 4 KiB, as confined workers do.
 * Being unable to write a profile must not end in SIGXFSZ, an abort or a hang. */
#include "hazard.h"
#include <sys/resource.h>

static void *serve(void *unused)
{
	work(0.1);
	return unused;
}

int main(void)
{
	work(0.05);
	struct rlimit no_descriptors = { 0, 0 }, small_files = { 4096, 4096 };
	CHECK(setrlimit(RLIMIT_NOFILE, &no_descriptors) == 0, "setrlimit: %m");
	CHECK(setrlimit(RLIMIT_FSIZE, &small_files) == 0, "setrlimit: %m");
	pthread_join(start_thread(serve, nullptr), nullptr);
	work(0.25);
	return ok();
}
