/* Times itself with SIGPROF and ITIMER_PROF, as interpreters and -pg builds do.
 * Its handler must get its own ticks, and none while its timer is off. */
#include "hazard.h"
#include <sys/time.h>

static volatile sig_atomic_t ticks;

static void count_tick(int)
{
	ticks++;
}

int main(void)
{
	struct itimerval every_20ms = { { 0, 20000 }, { 0, 20000 } }, off = {}, previous;
	struct sigaction action = { .sa_handler = count_tick, .sa_flags = SA_RESTART }, saved;
	CHECK(sigaction(SIGPROF, &action, &saved) == 0, "sigaction: %m");
	work(0.1);
	CHECK(ticks == 0, "%d ticks before the timer was started", ticks);

	CHECK(setitimer(ITIMER_PROF, &every_20ms, &previous) == 0, "setitimer: %m");
	CHECK(!timerisset(&previous.it_value), "the timer was already running");
	work(0.3);
	setitimer(ITIMER_PROF, &off, nullptr);
	CHECK(ticks >= 5 && ticks <= 25, "expected about 15 ticks, got %d", ticks);

	ticks = 0;
	raise(SIGPROF);
	CHECK(ticks == 1, "raise gave %d ticks", ticks);
	sigaction(SIGPROF, &saved, &action);
	CHECK(action.sa_handler == count_tick, "the handler was replaced");
	work(0.05);
	return ok();
}
