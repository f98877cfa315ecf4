/* Forks under a umask that is meant for secret files, and would make a folder useless. */
#include "hazard.h"

#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static NOINLINE void in_child(void)
{
	work(0.1);
	exit(0);
}

int main(void)
{
	struct __user_cap_header_struct version = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[2] = {};

	CHECK(syscall(SYS_capset, &version, none) == 0, "capset: %m"); /* so that modes bind root too */
	umask(0377);

	pid_t child = fork();

	if (child == 0)
		in_child();
	expect_exit(child, 0);
	return ok();
}
