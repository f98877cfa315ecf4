/* Spends a known CPU time in each phase of a run. The argument chooses what main does, and how it ends. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "chores.h"

[[gnu::constructor]] static void before_main(void)
{
	compute(0.1);
}

[[gnu::destructor]] static void after_main(void)
{
	compute(0.2);
}

CENTRE void first(void)
{
	compute(0.3);
}

CENTRE void *second(void *unused)
{
	pthread_setname_np(pthread_self(), "helper");
	compute(0.2);
	return unused;
}

int main(int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "";
	pthread_t threads[2];

	first();
	usleep(200000);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], nullptr, second, nullptr);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], nullptr);
	if (!strcmp(how, "killed"))
		raise(SIGKILL);
	if (!strcmp(how, "exec"))
		execl(argv[0], argv[0], nullptr);
	return used(malloc((size_t)argc << 62)) != nullptr;
}
