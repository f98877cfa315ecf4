/* Blocks every signal and collects them with sigwait and a signalfd, as servers do.
 * It must receive the signals it sent itself and no others. */
#include "hazard.h"
#include <sys/signalfd.h>

static sigset_t all;

static void *serve(void *unused)
{
	work(0.15);
	kill(getpid(), SIGUSR1);
	return unused;
}

int main(void)
{
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, nullptr);
	pthread_t server = start_thread(serve, nullptr);
	work(0.1);
	int received = 0;
	CHECK(sigwait(&all, &received) == 0 && received == SIGUSR1, "sigwait gave %d", received);
	pthread_join(server, nullptr);

	int fd = signalfd(-1, &all, SFD_NONBLOCK);
	CHECK(fd >= 0, "signalfd: %m");
	work(0.1);
	raise(SIGUSR2);
	struct signalfd_siginfo info[4];
	CHECK(read(fd, info, sizeof info) == sizeof info[0], "expected exactly one signal");
	CHECK(info[0].ssi_signo == SIGUSR2, "signalfd gave %u", info[0].ssi_signo);
	return ok();
}
