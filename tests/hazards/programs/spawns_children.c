/* Starts commands with vfork, posix_spawn, system and popen, including ones that fail to start.
 * Their statuses and output must be their own, and no other child may turn up in wait(). */
#include "hazard.h"
#include <spawn.h>

static NOINLINE pid_t vfork_and_run(const char *path)
{
	pid_t child = vfork();
	if (child == 0) {
		execl(path, "sh", "-c", "exit 3", (char *)nullptr);
		_exit(127);
	}
	return child;
}

int main(void)
{
	char *shell[] = { "sh", "-c", "exit 4", nullptr };
	for (int round = 0; round < 5; round++) {
		work(0.03);
		expect_exit(vfork_and_run("/bin/sh"), 3);
		expect_exit(vfork_and_run("./missing"), 127);
		work(0.03);

		pid_t child;
		CHECK(posix_spawn(&child, "/bin/sh", nullptr, nullptr, shell, environ) == 0, "spawn failed");
		expect_exit(child, 4);
		int status = system("exit 5");
		CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 5, "system returned %#x", status);

		char text[64] = "";
		FILE *output = popen("echo hello", "r");
		CHECK(output && fread(text, 1, sizeof text - 1, output) > 0, "popen gave nothing");
		CHECK(strcmp(text, "hello\n") == 0, "the command printed \"%s\"", text);
		CHECK(pclose(output) == 0, "the command failed");
	}
	CHECK(waitpid(-1, nullptr, WNOHANG) == -1 && errno == ECHILD, "found a child we did not start");
	return ok();
}
