/* The parent keeps 400 blocks and forks. The child leaves the directory, frees those, keeps 200 and forks.
 * The grandchild keeps 100, once its parent has gone. Each computes for 0.2 s, and prints its pid. */
#include "chores.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

CENTRE void *live(const char *who, int blocks)
{
	dprintf(STDOUT_FILENO, "%s %d\n", who, getpid());
	compute(0.2);
	return hold(blocks);
}

CENTRE void in_grandchild(pid_t child)
{
	while (getppid() == child)
		usleep(1000);
	live("grandchild", 100);
}

CENTRE void in_child(void *inherited)
{
	pid_t self = getpid();

	if (chdir("/"))
		abort();
	release(inherited);
	live("child", 200);
	if (fork() == 0)
		in_grandchild(self);
	exit(0);
}

CENTRE void *in_parent(void)
{
	return live("parent", 400);
}

int main(void)
{
	void *blocks = in_parent();

	if (fork() == 0)
		in_child(blocks);
	return wait(nullptr) < 0;
}
