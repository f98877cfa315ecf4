/* Trades heap blocks with an RTLD_DEEPBIND plugin, whose calls go straight to libc's allocator.
 * Blocks must stay plain libc blocks: either side may resize or free the other's. */
#include "hazard.h"
#include <dlfcn.h>

#ifdef PLUGIN

char *exchange(char *gift)
{
	gift = realloc(gift, 9000);
	CHECK(gift && strcmp(gift, "from the host") == 0, "the host's block changed");
	free(gift);
	churn();
	char *reply = malloc(5000);
	return reply ? strcpy(reply, "from the plugin") : nullptr;
}

#else

int main(void)
{
	char *path = own_path(".so");
	void *plugin = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);
	CHECK(plugin, "%s", dlerror());
	char *(*exchange)(char *) = dlsym(plugin, "exchange");
	while (within(0.35)) {
		char *gift = malloc(3000);
		CHECK(gift, "malloc failed");
		char *reply = exchange(strcpy(gift, "from the host"));
		CHECK(reply && strcmp(reply, "from the plugin") == 0, "the plugin's block changed");
		free(reply);
	}
	free(path);
	return ok();
}

#endif
