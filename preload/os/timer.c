#include "os/timer.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

static void (*libc_handler)(int, siginfo_t *, void *);

void timer_claim_signal(void (*handler)(int, siginfo_t *, void *))
{
	struct kernel_action old = {};
	struct kernel_action ours = { .handler = handler,
				      .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK,
				      .mask = ~0ULL };

	sys(rt_sigaction, TIMER_SIGNAL, 0, &old, sizeof(old.mask));
	if (old.handler == handler)
		return;
	if (old.flags & SA_SIGINFO)
		PUBLISH(libc_handler, old.handler);
	arch_set_restorer(&ours);
	sys(rt_sigaction, TIMER_SIGNAL, &ours, 0, sizeof(ours.mask));
}

void timer_pass_on(int number, siginfo_t *info, void *context)
{
	if (LOAD(libc_handler))
		libc_handler(number, info, context);
}

uint64_t timer_kernel_tick_ns(void)
{
	static struct timespec resolution;

	if (!resolution.tv_nsec)
		sys(clock_getres, CLOCK_MONOTONIC_COARSE, &resolution);
	return resolution.tv_nsec ? (uint64_t)resolution.tv_nsec : NS_PER_MS;
}

/* With kernel time included, perf signals would cut system calls short. */
static bool start_perf(struct timer *timer, uint64_t period_ns)
{
	struct perf_event_attr event = { .type = PERF_TYPE_SOFTWARE,
					 .size = PERF_ATTR_SIZE_VER0,
					 .config = PERF_COUNT_SW_TASK_CLOCK,
					 .sample_period = period_ns,
					 .exclude_kernel = 1,
					 .exclude_hv = 1 };
	struct f_owner_ex owner = { F_OWNER_TID, (pid_t)sys(gettid) };
	long fd = sys(perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC), page = -1;

	if (fd < 0)
		return false;
	if (sys(fcntl, fd, F_SETOWN_EX, &owner) == 0 && sys(fcntl, fd, F_SETSIG, TIMER_SIGNAL) == 0 &&
	    sys(fcntl, fd, F_SETFL, O_ASYNC) == 0)
		page = sys(mmap, 0, ARCH_PAGE, PROT_READ, MAP_SHARED, fd);
	sys(close, fd);
	timer->perf_page = page < 0 ? nullptr : (void *)page;
	return page >= 0;
}

static struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

/* The kernel looks at CPU timers on its own tick. Expiring at the first one gives short threads their fair chance. */
static bool start_posix(struct timer *timer, uint64_t period_ns, uint64_t first_ns)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL };
	struct itimerspec times = { .it_interval = timespec_of(period_ns), .it_value = timespec_of(first_ns + 1) };

	event._sigev_un._tid = (pid_t)sys(gettid);
	if (sys(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer->id) < 0)
		return false;
	sys(timer_settime, timer->id, 0, &times, 0);
	return true;
}

bool timer_start(struct timer *timer, uint64_t period_ns, uint64_t phase)
{
	uint64_t tick_ns = timer_kernel_tick_ns(), whole_ticks = period_ns / tick_ns;

	*timer = (struct timer){};
	timer->running = (!whole_ticks && start_perf(timer, period_ns)) ||
			 start_posix(timer, period_ns, whole_ticks ? phase % whole_ticks * tick_ns : 0);
	return timer->running;
}

void timer_stop(struct timer *timer)
{
	if (timer->perf_page)
		sys(munmap, timer->perf_page, ARCH_PAGE);
	else if (timer->running)
		sys(timer_delete, timer->id);
	*timer = (struct timer){};
}
