/* A server with one forked worker, which does as each line of the input says and then repeats the line:
 * `early` and `late` burn 0.1 s under those names; `spin` and `grow` go on until the next line comes. */
#include "chores.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_STEPS = 20000, STEP_BYTES = 100000, STEP_MS = 10 };

static bool has_input(int wait_ms)
{
	return poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, wait_ms) > 0;
}

CENTRE void grind(double seconds)
{
	FOR_CPU_SECONDS(seconds)
		for (int i = 0; i < 1000000; i++)
			__asm__ volatile("");
}

CENTRE void early(void)
{
	grind(0.1);
}

CENTRE void late(void)
{
	grind(0.1);
}

CENTRE void spin(void)
{
	while (!has_input(0))
		grind(0.01);
}

CENTRE void grow(void)
{
	for (int step = 0; step < MOST_STEPS && !has_input(STEP_MS); step++)
		used(malloc(STEP_BYTES));
}

int main(void)
{
	char line[16] = "";

	if (fork())
		return wait(nullptr) < 0;
	setbuf(stdin, nullptr);
	while (fgets(line, sizeof(line), stdin)) {
		if (strcmp(line, "early\n") == 0)
			early();
		else if (strcmp(line, "late\n") == 0)
			late();
		dprintf(STDOUT_FILENO, "%s", line);
		if (strcmp(line, "spin\n") == 0)
			spin();
		else if (strcmp(line, "grow\n") == 0)
			grow();
	}
	return 0;
}
