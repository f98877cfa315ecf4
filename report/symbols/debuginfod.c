#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

typedef void *client_begin(void);
typedef int client_find(void *client, const unsigned char *build_id, int size, char **path);
typedef void client_end(void *client);

/* Not linked: with curl it brings some thirty libraries, which take longer to load than most reports do to write. */
static void *load_library(void)
{
	return dlopen("libdebuginfod.so.1", RTLD_LAZY);
}

const char *debuginfod_obstacle(void)
{
	if (!*(getenv("DEBUGINFOD_URLS") ?: ""))
		return "DEBUGINFOD_URLS names no server";
	return load_library() ? nullptr : "libdebuginfod.so.1 is not installed";
}

char *debuginfod_fetch(struct build_id id, bool debug_file)
{
	if (debuginfod_obstacle())
		return nullptr;

	void *library = load_library();
	client_begin *begin = dlsym(library, "debuginfod_begin");
	client_find *find = dlsym(library, debug_file ? "debuginfod_find_debuginfo" : "debuginfod_find_executable");
	client_end *end = dlsym(library, "debuginfod_end");
	void *client = begin();
	char *path = nullptr;

	if (!client)
		return nullptr;
	int fd = find(client, id.bytes, (int)id.size, &path);

	end(client);
	if (fd < 0)
		return nullptr;
	close(fd);
	return path;
}
