/* Replaces itself with a fresh copy that has an empty environment, as `env -i` does.
 * The new image must inherit no variable, no running timer and no blocked or ignored signal. */
#include "hazard.h"
#include <sys/time.h>

static void check_clean_start(void)
{
	CHECK(!environ[0], "the environment gained %s", environ[0]);
	for (int which = ITIMER_REAL; which <= ITIMER_PROF; which++) {
		struct itimerval timer;
		getitimer(which, &timer);
		CHECK(!timerisset(&timer.it_value), "inherited interval timer %d", which);
	}
	sigset_t blocked;
	sigprocmask(SIG_SETMASK, nullptr, &blocked);
	CHECK(sigisemptyset(&blocked), "inherited a blocked signal");
	struct sigaction action;
	sigaction(SIGPROF, nullptr, &action);
	CHECK(action.sa_handler != SIG_IGN, "inherited an ignored SIGPROF");
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		check_clean_start();
		work(0.2);
		return ok();
	}
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, nullptr);
	work(0.2);
	char *arguments[] = { argv[0], "again", nullptr }, *environment[] = { nullptr };
	execve(own_path(""), arguments, environment);
	CHECK(0, "execve: %m");
}
