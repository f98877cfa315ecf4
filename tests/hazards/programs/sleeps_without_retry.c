/* Sleeps and polls between bursts of work while a second thread, with signals blocked, computes.
 * It handles no signals and so never retries: no wait may end early with EINTR. */
#include "hazard.h"
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

static atomic_bool done;

static void *compute(void *unused)
{
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, nullptr);
	while (!done)
		churn();
	return unused;
}

int main(void)
{
	int epoll = epoll_create1(0);
	pthread_t thread = start_thread(compute, nullptr);
	while (within(0.4)) {
		struct timespec nap = { 0, 2000000 };
		struct timeval limit = { 0, 2000 };
		struct epoll_event event;
		work(0.002);
		CHECK(nanosleep(&nap, nullptr) == 0, "nanosleep: %m");
		CHECK(poll(nullptr, 0, 2) == 0, "poll: %m");
		CHECK(select(0, nullptr, nullptr, nullptr, &limit) == 0, "select: %m");
		CHECK(epoll_wait(epoll, &event, 1, 2) == 0, "epoll_wait: %m");
	}
	done = 1;
	pthread_join(thread, nullptr);
	return ok();
}
