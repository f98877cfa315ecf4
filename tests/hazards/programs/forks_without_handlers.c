/* Forks with _Fork and with the bare system call, neither of which runs pthread_atfork handlers.
 * The children must not count into their parent's profile, nor find it gone from under them. */
#include "hazard.h"
#include <sys/syscall.h>

static void *inherited;

static NOINLINE void finish_in_child(pid_t child)
{
	if (child == 0) {
		free(inherited);
		work(0.1);
		exit(7);
	}
	expect_exit(child, 7);
}

static NOINLINE void by_underscore_fork(void)
{
	finish_in_child(_Fork());
}

static NOINLINE void by_system_call(void)
{
	finish_in_child((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

int main(void)
{
	inherited = opaque(malloc(100));
	work(0.05);
	by_underscore_fork();
	by_system_call();
	work(0.05);
	return ok();
}
