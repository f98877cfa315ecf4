/* Loads, calls and unloads a plugin in a loop while another thread lists the loaded objects.
 * Ticks land inside the loader's locks, and dlclose must really unload the plugin. */
#include "hazard.h"
#include <dlfcn.h>
#include <link.h>

#ifdef PLUGIN

static thread_local int calls;

int count_call(void)
{
	churn();
	return ++calls;
}

#else

static atomic_bool done;

static int copy_name(struct dl_phdr_info *object, size_t size, void *unused)
{
	(void)size, (void)unused;
	free(opaque(strdup(object->dlpi_name)));
	return 0;
}

static void *list_objects(void *unused)
{
	while (!done) {
		dl_iterate_phdr(copy_name, nullptr);
		churn();
	}
	return unused;
}

int main(void)
{
	char *path = own_path(".so");
	pthread_t lister = start_thread(list_objects, nullptr);
	while (within(0.6)) {
		void *plugin = dlopen(path, RTLD_NOW);
		CHECK(plugin, "%s", dlerror());
		int (*count_call)(void) = dlsym(plugin, "count_call");
		CHECK(count_call && count_call() == 1, "the plugin kept its old state");
		CHECK(dlclose(plugin) == 0, "%s", dlerror());
	}
	done = 1;
	pthread_join(lister, nullptr);
	free(path);
	return ok();
}

#endif
