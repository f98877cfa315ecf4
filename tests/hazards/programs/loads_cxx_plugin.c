/* A C program, with no C++ runtime of its own, loads a plugin that throws and catches.
 * The plugin must get its own runtime's unwinder and operator new, though they are not in the global scope. */
#include "hazard.h"
#include <dlfcn.h>

int main(void)
{
	char *path = own_path(".so");
	CHECK(!dlsym(RTLD_DEFAULT, "_Unwind_RaiseException"), "an unwinder is in the global scope");
	void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	CHECK(plugin, "%s", dlerror());
	int (*count_catches)(void (*)(void)) = dlsym(plugin, "count_catches");
	while (within(0.4))
		CHECK(count_catches(churn) == 2, "an exception went missing");
	free(path);
	return ok();
}
