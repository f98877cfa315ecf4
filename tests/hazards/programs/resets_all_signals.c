/* Puts every signal back to its default action and unblocks them all, as supervisors do.
 * It sends itself nothing, so nothing may kill it. */
#include "hazard.h"

int main(void)
{
	sigset_t none;
	sigemptyset(&none);
	work(0.05);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigprocmask(SIG_SETMASK, &none, nullptr);
	work(0.15);

	struct sigaction by_default = { .sa_handler = SIG_DFL };
	for (int number = 1; number < NSIG; number++)
		sigaction(number, &by_default, nullptr);
	work(0.15);
	return ok();
}
