/* swaps_plugins PLUGIN...: calls each in turn from one stack. They differ only in a name, and are loaded at one
 * address, so that nothing on the stack tells them apart. */
#include "chores.h"

#include <dlfcn.h>

#ifdef PLUGIN

CENTRE void PLUGIN(void)
{
	release(hold(1));
}

void (*const enter)(void) = PLUGIN;

#else

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *plugin = dlopen(argv[i], RTLD_NOW);
		void (*const *enter)(void) = dlsym(plugin, "enter");

		for (int call = 0; call < 10000; call++) {
			(*enter)();
			release(hold(1));
		}
		dlclose(plugin);
	}
	return 0;
}

#endif
