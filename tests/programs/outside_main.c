/* Allocates in a constructor, main, a thread, a plugin's constructor and an exit handler; built with -DPLUGIN it is
 * that plugin. With a second argument it spends its time inside the allocator. */
#include "cpu_time.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static void *volatile kept;

#ifdef PLUGIN
[[gnu::constructor]] static void plugin_starts(void)
{
	kept = malloc(4004);
}
#else
[[gnu::constructor]] static void program_starts(void)
{
	kept = malloc(1001);
}

static void *thread_runs(void *unused)
{
	kept = malloc(3003);
	return unused;
}

static void program_ends(void)
{
	kept = malloc(5005);
}

[[gnu::noinline]] static void churn(void)
{
	FOR_CPU_SECONDS(0.5)
		for (int i = 0; i < 1000; i++)
			free(kept = malloc(100000));
}

int main(int argc, char **argv)
{
	pthread_t thread;

	kept = malloc(2002);
	pthread_create(&thread, nullptr, thread_runs, nullptr);
	pthread_join(thread, nullptr);
	if (argc > 2)
		churn();
	return argc < 2 || !dlopen(argv[1], RTLD_NOW) || atexit(program_ends);
}
#endif
