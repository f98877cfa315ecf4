/* Works in the callbacks of a SIGEV_THREAD timer, whose threads libc starts by itself with all signals blocked. */
#include "hazard.h"
#include <semaphore.h>

static sem_t finished;

static void on_timer(union sigval)
{
	work(0.06);
	sem_post(&finished);
}

int main(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD, .sigev_notify_function = on_timer };
	timer_t timer;
	sem_init(&finished, 0, 0);
	CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "timer_create: %m");
	for (int round = 0; round < 5; round++) {
		CHECK(timer_settime(timer, 0, &(struct itimerspec){ .it_value = { 0, 1000 } }, nullptr) == 0, "%m");
		CHECK(sem_wait(&finished) == 0, "sem_wait: %m");
	}
	return ok();
}
