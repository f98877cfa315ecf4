/* Note [The witness]
 * A signal sent to our process group (Ctrl-C, timeout, mpirun) reaches the child by itself; one sent to our pid must
 * be passed on. The kernel does not say which it was. So a third process of the group blocks the same signals, and we
 * ask whether it has this one too. It outlives us if we get SIGKILL, and passes that on. */
#include "launch/supervise.h"

#include "base/alloc.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Once the child runs, this is the socket between us and the witness. */
enum { CHANNEL = STDIN_FILENO };

struct signal_state {
	sigset_t mask;
	struct sigaction on_child;
};

/* Job control acts on the whole group, and on us as it does by default. */
static sigset_t handled_signals(void)
{
	static const int left_alone[] = { SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT };
	sigset_t signals;

	sigfillset(&signals);
	for (size_t i = 0; i < COUNT_OF(left_alone); i++)
		sigdelset(&signals, left_alone[i]);
	return signals;
}

static void hold_signals(struct signal_state *callers)
{
	sigset_t signals = handled_signals();

	sigprocmask(SIG_BLOCK, &signals, &callers->mask);
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &callers->on_child);
}

static bool take_pending(int number)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	return sigtimedwait(&only, nullptr, &(struct timespec){}) == number;
}

static bool tell(int number)
{
	return send(CHANNEL, &number, sizeof(number), MSG_NOSIGNAL) == sizeof(number);
}

static bool hear(int *number)
{
	return recv(CHANNEL, number, sizeof(*number), 0) == sizeof(*number);
}

/* Hears the child's pid, and then signal numbers. */
[[noreturn]] static void be_witness(int channel, const struct supervision *job)
{
	int child = 0;

	dup2(channel, CHANNEL);
	closefrom(CHANNEL + 1);
	if (hear(&child)) {
		for (int number; hear(&number);)
			tell(take_pending(number));
		kill(child, SIGKILL);
	}
	job->clean_up(job->context);
	_exit(0);
}

[[noreturn]] static void be_child(const struct signal_state *callers, const struct supervision *job)
{
	sigaction(SIGCHLD, &callers->on_child, nullptr);
	sigprocmask(SIG_SETMASK, &callers->mask, nullptr);
	_exit(job->become(job->context));
}

static bool has_reached(pid_t child, const siginfo_t *signal)
{
	int witnessed = false;

	if (tell(signal->si_signo))
		hear(&witnessed);
	return signal->si_pid == child || (witnessed && getpgid(child) == getpgrp());
}

static int wait_passing_signals(pid_t child)
{
	sigset_t signals = handled_signals();
	siginfo_t signal;
	int status = 0;

	while (waitpid(child, &status, WNOHANG) == 0)
		if (sigwaitinfo(&signals, &signal) > 0 && signal.si_signo != SIGCHLD && !has_reached(child, &signal))
			kill(child, signal.si_signo);
	return status;
}

/* If the child closes a pipe, the other end must see that. */
static void leave_descriptors_to_child(int channel)
{
	dup2(channel, CHANNEL);
	if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		close(STDOUT_FILENO);
	closefrom(STDERR_FILENO + 1);
}

/* What came too late for the child must not end us before we have its status out. */
static void release_signals(const struct signal_state *callers)
{
	sigset_t signals = handled_signals(), mask = callers->mask;

	while (sigtimedwait(&signals, nullptr, &(struct timespec){}) > 0)
		;
	sigaddset(&mask, SIGPIPE);
	sigprocmask(SIG_SETMASK, &mask, nullptr);
}

bool supervise(const struct supervision *job, int *status)
{
	struct signal_state callers;
	int channel[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) != 0)
		return false;
	hold_signals(&callers);

	pid_t witness = fork();

	if (witness == 0)
		be_witness(channel[1], job);
	close(channel[1]);

	pid_t child = witness < 0 ? -1 : fork();

	if (child == 0)
		be_child(&callers, job);
	if (child < 0)
		return false;
	leave_descriptors_to_child(channel[0]);
	tell(child);
	*status = wait_passing_signals(child);
	kill(witness, SIGKILL);
	waitpid(witness, nullptr, 0);
	release_signals(&callers);
	return true;
}
