/* Handles every signal that can be handled, then ignores them all, then blocks them all.
 * Each must read back as it was set, and arrive when it is sent and at no other time. */
#include "hazard.h"

static volatile sig_atomic_t received[NSIG];

static void count(int number)
{
	received[number]++;
}

static int is_ours_to_handle(int number)
{
	return number != SIGKILL && number != SIGSTOP && (number <= SIGSYS || number >= SIGRTMIN);
}

static void set_all(void (*handler)(int), void (*expected)(int))
{
	struct sigaction action = { .sa_handler = handler }, old;
	sigfillset(&action.sa_mask);
	for (int number = 1; number < NSIG; number++) {
		int taken = sigaction(number, &action, &old) == 0;
		CHECK(taken == is_ours_to_handle(number), "signal %d: sigaction gave the wrong result", number);
		CHECK(!taken || old.sa_handler == expected || (expected == SIG_DFL && old.sa_handler == SIG_IGN),
		      "signal %d had a handler that we did not set", number);
	}
}

static NOINLINE void while_handling(void)
{
	set_all(count, SIG_DFL);
	work(0.15);
	for (int number = 1; number < NSIG; number++) {
		CHECK(received[number] == 0, "signal %d came unasked", number);
		if (is_ours_to_handle(number))
			CHECK(raise(number) == 0 && received[number] == 1, "signal %d was lost", number);
	}
}

static NOINLINE void while_ignoring(void)
{
	set_all(SIG_IGN, count);
	work(0.15);
}

static NOINLINE void while_blocking(void)
{
	sigset_t set;
	set_all(count, SIG_IGN);
	memset(&set, 0xff, sizeof set);
	sigprocmask(SIG_SETMASK, &set, nullptr);
	work(0.15);
	sigpending(&set);
	CHECK(sigisemptyset(&set), "a signal is pending");
}

int main(void)
{
	while_handling();
	while_ignoring();
	while_blocking();
	return ok();
}
