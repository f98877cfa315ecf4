/* Unloads a plugin and loads another in its place, over and over. The two differ in a name and in a frame's size,
 * so whatever is remembered about an address is wrong for the next plugin. */
#include "hazard.h"
#include <dlfcn.h>

#ifdef PLUGIN

static NOINLINE void PLUGIN(void)
{
	char frame[FRAME_SIZE];
	opaque(frame);
	work(0.04);
}

void enter(void)
{
	PLUGIN();
}

#else

static NOINLINE void *load_and_call(const char *suffix)
{
	char *path = own_path(suffix);
	void *plugin = dlopen(path, RTLD_NOW);
	CHECK(plugin, "%s", dlerror());
	void (*enter)(void) = dlsym(plugin, "enter");
	enter();
	CHECK(dlclose(plugin) == 0, "%s", dlerror());
	free(path);
	return enter;
}

static NOINLINE void *use_apple(void)
{
	return load_and_call(".apple.so");
}

static NOINLINE void *use_lemon(void)
{
	return load_and_call(".lemon.so");
}

int main(void)
{
	int shared = 0;
	for (int round = 0; round < 5; round++) {
		void *first = use_apple();
		shared += use_lemon() == first;
	}
	CHECK(shared, "the plugins never had one address, so this tests nothing");
	return ok();
}

#endif
