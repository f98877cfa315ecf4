/* Makes the request that the kernel grants only to single-threaded processes, as sandbox tools
 * do on the way into a user namespace. Neither it nor its child may have gained a thread. */
#include "hazard.h"
#include <sched.h>

static void work_alone(void)
{
	for (int round = 0; round < 4; round++) {
		/* CLONE_NEWUSER implies this flag, which by itself needs no privilege and changes nothing.
		 * EINVAL means "other threads exist"; a container may refuse the call with EPERM. */
		CHECK(unshare(CLONE_THREAD) == 0 || errno != EINVAL, "the process has a second thread");
		work(0.05);
	}
}

int main(void)
{
	work_alone();
	pid_t child = fork();
	if (child == 0) {
		work_alone();
		exit(0);
	}
	expect_exit(child, 0);
	return ok();
}
