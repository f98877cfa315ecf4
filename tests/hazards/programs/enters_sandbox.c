/* Confines itself with seccomp, as sshd and vsftpd do. A filter that spares a profiler's system calls is no reason to
 * stop recording; under one that does not, the program must still not be killed. */
#include "hazard.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define VERDICT(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define ON(value, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), VERDICT(action)
#define FILTER(steps) (&(struct sock_fprog){ sizeof(steps) / sizeof(*(steps)), steps })

static struct sock_filter lenient[] = {
	LOAD(arch),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 1, 0),
	VERDICT(KILL_PROCESS),
	LOAD(nr),
	ON(SYS_ptrace, KILL_PROCESS),
	ON(SYS_getrusage, ERRNO | EPERM),
	VERDICT(ALLOW),
};

static struct sock_filter severe[] = {
	LOAD(nr), ON(SYS_exit, ALLOW), ON(SYS_exit_group, ALLOW), ON(SYS_brk, ALLOW), VERDICT(KILL_PROCESS),
};

static struct sock_filter by_argument[] = {
	LOAD(nr),	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 0, 3),
	LOAD(args[0]),	ON(CLOCK_THREAD_CPUTIME_ID, TRAP),
	VERDICT(ALLOW),
};

static struct sock_filter without_timers[] = {
	LOAD(nr),
	ON(SYS_timer_create, KILL_PROCESS),
	ON(SYS_getpid, KILL_PROCESS),
	ON(SYS_uname, KILL_PROCESS),
	ON(SYS_madvise, KILL_PROCESS),
	VERDICT(ALLOW),
};

/* Spares all that a running profiler calls, but not one that starts. */
static struct sock_filter without_uname[] = { LOAD(nr), ON(SYS_uname, KILL_PROCESS), VERDICT(ALLOW) };

static struct sock_filter without_getrandom[] = { LOAD(nr), ON(SYS_getrandom, KILL_PROCESS), VERDICT(ALLOW) };

static struct sock_filter without_madvise[] = { LOAD(nr), ON(SYS_madvise, KILL_PROCESS), VERDICT(ALLOW) };

enum way { SEVERE_BY_PRCTL, SEVERE_FOR_ALL_THREADS, BY_ARGUMENT, STRICT, WAYS };

static atomic_int started;

static void *keep_computing(void *unused)
{
	for (started = 1;;)
		spin(1000);
	return unused;
}

static long confine(enum way way)
{
	if (way == SEVERE_FOR_ALL_THREADS) {
		for (start_thread(keep_computing, nullptr); !started;)
			sched_yield();
		return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, FILTER(severe));
	}
	if (way == STRICT)
		return prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, way == BY_ARGUMENT ? FILTER(by_argument) : FILTER(severe));
}

static NOINLINE void confined_child(enum way way)
{
	work(0.05);
	CHECK(confine(way) == 0, "seccomp: %m");
	for (int i = 0; i < 10000; i++)
		churn();
	if (way == STRICT)
		syscall(SYS_exit, 0);
	_exit(0);
}

/* As a launcher does. The filter stays on through fork and exec. */
static void launch_confined(const struct sock_fprog *filter)
{
	pid_t child = fork();

	if (child == 0) {
		CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) == 0, "seccomp: %m");
		if ((child = fork()) == 0)
			_exit(execl("/bin/true", "true", nullptr));
		expect_exit(child, 0);
		_exit(0);
	}
	expect_exit(child, 0);
}

/* The child shares our memory, yet what its filter forbids is no reason to stop recording our later children. */
static void launch_confined_by_vfork(const struct sock_fprog *filter)
{
	pid_t child = vfork();

	if (child == 0) {
		prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter);
		execl("/usr/bin/env", "env", "/bin/true", nullptr);
		_exit(127);
	}
	expect_exit(child, 0);
}

static NOINLINE void later_program(void)
{
	work(0.15);
}

static NOINLINE void leniently_confined(void)
{
	syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, nullptr); /* libseccomp's probes, which fail */
	syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, nullptr);
	CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, FILTER(lenient)) == 0, "seccomp: %m");
	work(0.15);
}

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "later") == 0) {
		later_program();
		return 0;
	}
	CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "prctl: %m");
	/* Strict mode cannot be entered under a filter, such as a container's. */
	for (enum way way = 0; way < (prctl(PR_GET_SECCOMP) ? STRICT : WAYS); way++) {
		pid_t child = fork();

		if (child == 0)
			confined_child(way);
		expect_exit(child, 0);
	}
	launch_confined(FILTER(without_timers));
	launch_confined(FILTER(without_uname));
	launch_confined(FILTER(without_getrandom));
	launch_confined_by_vfork(FILTER(without_uname));
	launch_confined_by_vfork(FILTER(without_madvise));
	launch_confined(FILTER(without_timers));

	pid_t child = fork();

	if (child == 0 && prctl(PR_GET_SECCOMP)) { /* a container's filter cannot be told from theirs */
		later_program();
		_exit(0);
	}
	if (child == 0)
		_exit(execl("/proc/self/exe", argv[0], "later", nullptr));
	expect_exit(child, 0);
	leniently_confined();
	return ok();
}
