/* Forks from a timer's handler, wherever that interrupts, as programs that checkpoint themselves do.
 * The child returns from the handler and carries on, so it may find itself in the middle of an allocation. */
#include "hazard.h"
#include <sys/time.h>

static volatile sig_atomic_t child = -1;

static void checkpoint(int)
{
	child = _Fork();
}

int main(void)
{
	signal(SIGALRM, checkpoint);
	for (int round = 0; round < 100; round++) {
		child = -1;
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 0, 200 } }, nullptr);
		while (child < 0)
			free(opaque(malloc(100)));
		if (child == 0)
			_exit(7);
		expect_exit(child, 7);
	}
	work(0.2);
	return ok();
}
