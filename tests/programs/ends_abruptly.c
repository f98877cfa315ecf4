/* ends_abruptly HOW: computes for 0.2 s, keeps 300 blocks, and ends at once. "wait" first waits for its input's end. */
#include "chores.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

CENTRE void before_the_end(void)
{
	compute(0.2);
	hold(300);
}

CENTRE long overflow(long depth)
{
	char frame[512];

	used(frame);
	return depth < 0 ? 0 : overflow(depth + 1);
}

int main(int argc, char **argv)
{
	const char *how = argc > 1 ? argv[1] : "return";
	char byte;

	before_the_end();
	if (!strcmp(how, "wait") && write(STDOUT_FILENO, "ready\n", 6) == 6 && read(STDIN_FILENO, &byte, 1) == 0)
		before_the_end();
	if (!strcmp(how, "kill"))
		raise(SIGKILL);
	if (!strcmp(how, "crash"))
		*(volatile char *)used(nullptr) = 0;
	if (!strcmp(how, "overflow"))
		overflow(0);
	if (!strcmp(how, "abort"))
		abort();
	if (!strcmp(how, "_exit"))
		_exit(3);
	if (!strcmp(how, "syscall"))
		syscall(SYS_exit_group, 3);
	if (!strcmp(how, "quick_exit"))
		quick_exit(3);
	if (!strcmp(how, "exit"))
		exit(3);
	if (!strcmp(how, "daemon"))
		return daemon(0, 0);
	if (!strcmp(how, "handler")) {
		signal(SIGALRM, exit);
		for (ualarm(20000, 0);;)
			free(used(malloc(1)));
	}
	if (!strcmp(how, "raw_exec"))
		syscall(SYS_execve, "/bin/sh", (const char *[]){ "sh", "-c", "exit 3", nullptr }, environ);
	if (!strcmp(how, "exec"))
		execl("/bin/sh", "sh", "-c", "exit 3", (char *)nullptr);
	return 0;
}
