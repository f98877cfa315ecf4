#include "base/watchdog.h"

#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/time.h>

/* The timer never stops, as system calls would cost more than most of the work does. */
enum { TICK_US = 10'000, MOST_TICKS = 3 };

extern const char __executable_start[], etext[];

static sigjmp_buf way_out;
static volatile sig_atomic_t working, ticks;

static void on_tick(int, siginfo_t *, void *context)
{
	uintptr_t pc = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	if (working && ++ticks >= MOST_TICKS && pc >= (uintptr_t)__executable_start && pc < (uintptr_t)etext)
		watchdog_give_up();
}

static void unblock_ticks(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGVTALRM);
	sigprocmask(SIG_UNBLOCK, &signals, nullptr);
}

static void start_ticks(void)
{
	static bool started;

	if (started)
		return;
	started = true;
	sigaction(SIGVTALRM, &(struct sigaction){ .sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART },
		  nullptr);
	unblock_ticks();
	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ { .tv_usec = TICK_US }, { .tv_usec = TICK_US } }, nullptr);
}

bool watchdog_run(void (*work)(void *context), void *context)
{
	start_ticks();
	if (sigsetjmp(way_out, false)) {
		unblock_ticks();
		return false;
	}
	ticks = 0;
	working = true;
	work(context);
	working = false;
	return true;
}

void watchdog_give_up(void)
{
	working = false;
	siglongjmp(way_out, 1);
}
