/* Defines clock_gettime() itself, as simulators and libfaketime do. Such a definition may lock or allocate, so only
 * the program's own calls may reach it. */
#include <time.h>

static int program_reads_clock(clockid_t clock, struct timespec *now);

#define clock_gettime program_reads_clock
#include "hazard.h"
#undef clock_gettime

#include <sys/syscall.h>

static atomic_long calls;

static int program_reads_clock(clockid_t clock, struct timespec *now)
{
	return (int)syscall(SYS_clock_gettime, clock, now);
}

int clock_gettime(clockid_t, struct timespec *now)
{
	*now = (struct timespec){ .tv_sec = ++calls };
	return 0;
}

int main(void)
{
	work(0.2);
	CHECK(calls == 0, "the clock was read %ld times behind our back", (long)calls);
	return ok();
}
