/* Makes the rdtsc instruction fault, as sandboxes and replay debuggers do. The vdso's clocks use it. */
#include "hazard.h"

#include <sys/prctl.h>
#include <sys/resource.h>

static NOINLINE void without_clocks(void)
{
	struct rusage usage;

	do {
		for (int i = 0; i < 2000; i++)
			churn();
		getrusage(RUSAGE_SELF, &usage);
	} while (!usage.ru_utime.tv_sec && usage.ru_utime.tv_usec < 200000);
}

int main(void)
{
	CHECK(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0, "prctl: %m");
	without_clocks();
	return ok();
}
