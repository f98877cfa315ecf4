/* Cuts a computation short with an alarm whose handler calls siglongjmp, over and over.
 * A jump that lands in the middle of a tick must leave no lock held and no signal blocked. */
#include "hazard.h"
#include <setjmp.h>
#include <sys/time.h>

static sigjmp_buf deadline;

static void give_up(int signal_number)
{
	siglongjmp(deadline, signal_number);
}

static NOINLINE void search(int depth)
{
	if (depth > 0)
		search(depth - 1);
	spin(UINT_MAX);
}

static NOINLINE void search_briefly(void)
{
	if (sigsetjmp(deadline, 1) == 0) {
		struct itimerval once = { .it_value = { 0, 200 } };
		setitimer(ITIMER_REAL, &once, nullptr);
		search(40);
		CHECK(0, "the alarm never came");
	}
}

int main(void)
{
	signal(SIGALRM, give_up);
	while (within(0.5)) {
		search_briefly();
		churn();
	}
	return ok();
}
