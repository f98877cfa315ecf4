/* A forked worker, and then its parent, enter an empty root and give up their privileges before they work.
 * From there the profile's path leads nowhere, and neither do those of the program and its libraries. */
#include "hazard.h"
#include <sys/stat.h>

enum { NOBODY = 65534 };

static void confine(void)
{
	CHECK(chroot("jail") == 0 && chdir("/") == 0, "chroot: %m");
	CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0, "setuid: %m");
}

static NOINLINE void confined_child(void)
{
	confine();
	work(0.15);
	exit(7);
}

static void *confined_thread(void *unused)
{
	work(0.15);
	return unused;
}

int main(void)
{
	CHECK(mkdir("jail", 0755) == 0, "mkdir: %m");
	pid_t child = fork();
	if (child == 0)
		confined_child();
	expect_exit(child, 7);
	confine();
	pthread_join(start_thread(confined_thread, nullptr), nullptr);
	return ok();
}
