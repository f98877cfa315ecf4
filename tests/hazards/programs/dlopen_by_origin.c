/* Finds its plugin through $ORIGIN, which the loader resolves from dlopen's caller.
 * That caller must remain the program, and a pending dlerror message must survive. */
#include "hazard.h"
#include <dlfcn.h>

#ifdef PLUGIN

int answer(void)
{
	work(0.03);
	return 42;
}

#else

int main(void)
{
	for (int round = 0; round < 6; round++) {
		void *plugin = dlopen("$ORIGIN/dlopen_by_origin.so", RTLD_LAZY);
		CHECK(plugin, "%s", dlerror());
		int (*answer)(void) = dlsym(plugin, "answer");
		CHECK(answer && answer() == 42, "wrong answer");

		CHECK(!dlsym(plugin, "optional_feature"), "found a symbol that does not exist");
		work(0.03);
		const char *message = dlerror();
		CHECK(message && strstr(message, "optional_feature"), "the dlerror message was lost");
		dlclose(plugin);
	}
	return ok();
}

#endif
