/* The main thread leaves with pthread_exit, which empties /proc/self, and the others carry on and load a plugin.
 * The process must end by itself when the last of them does. */
#include "hazard.h"
#include <dlfcn.h>

#ifdef PLUGIN

void *late_plugin_work(void *unused)
{
	work(0.15);
	return unused;
}

#else

static pthread_t main_thread;

static void *carry_on(void *path)
{
	pthread_join(main_thread, nullptr);
	work(0.15);
	void *plugin = dlopen(path, RTLD_NOW);
	CHECK(plugin, "%s", dlerror());
	pthread_detach(start_thread(dlsym(plugin, "late_plugin_work"), nullptr));
	return nullptr;
}

static void at_exit(void)
{
	ok();
}

int main(void)
{
	main_thread = pthread_self();
	atexit(at_exit);
	start_thread(carry_on, own_path(".so"));
	pthread_exit(nullptr);
}

#endif
