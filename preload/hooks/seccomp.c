#include "hooks/seccomp.h"

#include "run/guest.h"
#include "run/lineage.h"
#include "run/next.h"
#include "run/settings.h"
#include "run/thread.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

/* What recording may call once the program runs, in a forked child too. */
static const uint16_t our_calls[] = {
	SYS_rt_sigreturn, SYS_rt_sigprocmask,  SYS_rt_sigaction, SYS_sigaltstack,  SYS_clock_gettime, SYS_clock_getres,
	SYS_getrusage,	  SYS_getpid,	       SYS_getppid,	 SYS_gettid,	   SYS_tgkill,	      SYS_futex,
	SYS_nanosleep,	  SYS_prctl,	       SYS_prlimit64,	 SYS_timer_create, SYS_timer_settime, SYS_timer_delete,
	SYS_mmap,	  SYS_mremap,	       SYS_munmap,	 SYS_mprotect,	   SYS_madvise,	      SYS_openat,
	SYS_read,	  SYS_close,	       SYS_fstat,	 SYS_newfstatat,   SYS_readlinkat,    SYS_ftruncate,
	SYS_flock,	  SYS_mkdirat,	       SYS_pread64,	 SYS_fchmod,	   SYS_unlinkat,      SYS_lseek,
	SYS_write,	  SYS_rt_sigtimedwait,
};

/* What a later program of the run calls as well, when it starts. dlopen() allocates, and the first malloc seeds. */
static const uint16_t calls_at_start[] = { SYS_brk, SYS_getcwd, SYS_uname, SYS_getrandom };

static const uint16_t calls_for_fast_ticks[] = { SYS_perf_event_open, SYS_fcntl };
static const uint16_t calls_for_retainers[] = { SYS_mincore, SYS_getdents64, SYS_rt_tgsigqueueinfo };

/* What the filter's accumulator holds. Only a call's number and architecture are known beforehand. */
enum holding { HOLDS_NUMBER = 1, HOLDS_ARCHITECTURE = 2, HOLDS_ANYTHING = 4 };

static enum holding holding_after(const struct sock_filter *step)
{
	if (step->code != (BPF_LD | BPF_W | BPF_ABS))
		return HOLDS_ANYTHING;
	if (step->k == offsetof(struct seccomp_data, nr))
		return HOLDS_NUMBER;
	return step->k == offsetof(struct seccomp_data, arch) ? HOLDS_ARCHITECTURE : HOLDS_ANYTHING;
}

static bool can_go(const struct sock_filter *jump, enum holding holding, uint32_t number, bool way)
{
	uint32_t value = holding == HOLDS_NUMBER ? number : ARCH_MACHINE | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE;

	if (holding == HOLDS_ANYTHING || BPF_SRC(jump->code) != BPF_K)
		return true;
	switch (BPF_OP(jump->code)) {
	case BPF_JEQ:
		return (value == jump->k) == way;
	case BPF_JGT:
		return (value > jump->k) == way;
	case BPF_JGE:
		return (value >= jump->k) == way;
	default:
		return ((value & jump->k) != 0) == way;
	}
}

/* We can do without a call that fails, unless it is the return from a tick. */
static bool is_harmless(const struct sock_filter *verdict, uint32_t number)
{
	uint32_t action = verdict->k & SECCOMP_RET_ACTION_FULL;

	return BPF_RVAL(verdict->code) == BPF_K && (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG ||
						    (action == SECCOMP_RET_ERRNO && number != SYS_rt_sigreturn));
}

/* Whatever the arguments. Jumps only go forward, so one pass finds every step that can be reached. */
static bool spares(const struct sock_fprog *filter, uint32_t number)
{
	uint8_t reached[BPF_MAXINSNS + UINT8_MAX + 1] = { HOLDS_ANYTHING };

	for (uint32_t at = 0; at < filter->len; at++) {
		const struct sock_filter *step = &filter->filter[at];

		for (enum holding holding = HOLDS_NUMBER; holding <= HOLDS_ANYTHING; holding *= 2) {
			if (!(reached[at] & holding))
				continue;
			if (BPF_CLASS(step->code) == BPF_RET) {
				if (!is_harmless(step, number))
					return false;
			} else if (BPF_CLASS(step->code) != BPF_JMP) {
				reached[at + 1] |= holding_after(step);
			} else if (BPF_OP(step->code) == BPF_JA) {
				reached[step->k < filter->len - at ? at + 1 + step->k : filter->len] |= holding;
			} else {
				reached[at + 1 + step->jt] |= can_go(step, holding, number, true) ? holding : 0;
				reached[at + 1 + step->jf] |= can_go(step, holding, number, false) ? holding : 0;
			}
		}
	}
	return true;
}

static bool spares_all(const struct sock_fprog *filter, const uint16_t *calls, size_t size)
{
	for (size_t i = 0; i < size / sizeof(*calls); i++)
		if (!spares(filter, calls[i]))
			return false;
	return true;
}

static bool could_kill_us(const struct sock_fprog *filter)
{
	return !spares_all(filter, our_calls, sizeof(our_calls)) ||
	       (threads_want_perf && !spares_all(filter, calls_for_fast_ticks, sizeof(calls_for_fast_ticks))) ||
	       (settings.options.retainers && !spares_all(filter, calls_for_retainers, sizeof(calls_for_retainers)));
}

/* Programs pass a null filter to learn what the kernel supports. */
static bool is_filter(const struct sock_fprog *filter)
{
	return filter && filter->filter && filter->len <= BPF_MAXINSNS;
}

/* The programs themselves cannot say so, as they dare make no system call. A vfork child may not create the file. */
static void count_lost_programs(bool shares_memory)
{
	if (settings.options.no_children || (shares_memory && *guest_state != GUEST_RECORDING) || !guest_enter())
		return;
	arena_count_loss(RAW_LOSS_FILTERS);
	guest_leave();
}

void seccomp_before(unsigned long mode, const void *filter)
{
	bool filters = mode == SECCOMP_MODE_FILTER && is_filter(filter);
	bool deadly = mode == SECCOMP_MODE_STRICT || (filters && could_kill_us(filter));

	if (!deadly && (!filters || spares_all(filter, calls_at_start, sizeof(calls_at_start))))
		return;

	bool shares_memory = guest_is_vfork_child();

	if (deadly && !shares_memory) {
		guest_stop_for_sandbox();
		return;
	}
	count_lost_programs(shares_memory);
	if (shares_memory && filters && spares(filter, SYS_prctl))
		lineage_close_to_filtered();
	else
		lineage_close();
}

long seccomp_watch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (number == SYS_prctl && (int)a == PR_SET_SECCOMP)
		seccomp_before(b, (const void *)c);
	else if (number == SYS_seccomp && (int)a == SECCOMP_SET_MODE_FILTER)
		seccomp_before(SECCOMP_MODE_FILTER, (const void *)c);
	else if (number == SYS_seccomp && (int)a == SECCOMP_SET_MODE_STRICT && !(int)b)
		seccomp_before(SECCOMP_MODE_STRICT, nullptr);
	return NEXT(syscall)(number, a, b, c, d, e, f);
}
