/* Waits for time to pass, for a signal, for a descriptor to be ready, and for children. */
#include "hooks/waits.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#define SLEEP(...) BLOCKING(RAW_WAIT_SLEEP, __VA_ARGS__)
#define POLL(...) BLOCKING(RAW_WAIT_POLL, int, __VA_ARGS__)
#define CHILD(...) BLOCKING(RAW_WAIT_CHILD, int, __VA_ARGS__)

SLEEP(unsigned, sleep, (unsigned seconds), (seconds))
SLEEP(int, usleep, (useconds_t time), (time))
SLEEP(int, nanosleep, (const struct timespec *time, struct timespec *left), (time, left))
SLEEP(int, clock_nanosleep, (clockid_t clock, int flags, const struct timespec *time, struct timespec *left),
      (clock, flags, time, left))
SLEEP(int, thrd_sleep, (const struct timespec *time, struct timespec *left), (time, left))
SLEEP(int, sigsuspend, (const sigset_t *mask), (mask))
SLEEP(int, sigwait, (const sigset_t *set, int *number), (set, number))
SLEEP(int, sigwaitinfo, (const sigset_t *set, siginfo_t *info), (set, info))
SLEEP(int, sigtimedwait, (const sigset_t *set, siginfo_t *info, const struct timespec *time), (set, info, time))

/* The hooks' macros need a parameter. */
EXPORT int pause(void)
{
	auto real = NEXT(pause);
	const char *call = "pause";

	return settings.options.waits ? TIMED(RAW_WAIT_SLEEP, (), ) : real();
}

POLL(poll, (struct pollfd * fds, nfds_t count, int time), (fds, count, time))
POLL(__poll_chk, (struct pollfd * fds, nfds_t count, int time, size_t room), (fds, count, time, room))
POLL(ppoll, (struct pollfd * fds, nfds_t count, const struct timespec *time, const sigset_t *mask),
     (fds, count, time, mask))
POLL(__ppoll_chk, (struct pollfd * fds, nfds_t count, const struct timespec *time, const sigset_t *mask, size_t room),
     (fds, count, time, mask, room))
POLL(select, (int count, fd_set *in, fd_set *out, fd_set *urgent, struct timeval *time), (count, in, out, urgent, time))
POLL(pselect, (int count, fd_set *in, fd_set *out, fd_set *urgent, const struct timespec *time, const sigset_t *mask),
     (count, in, out, urgent, time, mask))
POLL(epoll_wait, (int fd, struct epoll_event *events, int count, int time), (fd, events, count, time))
POLL(epoll_pwait, (int fd, struct epoll_event *events, int count, int time, const sigset_t *mask),
     (fd, events, count, time, mask))
POLL(epoll_pwait2, (int fd, struct epoll_event *events, int count, const struct timespec *time, const sigset_t *mask),
     (fd, events, count, time, mask))

CHILD(wait, (int *status), (status))
CHILD(waitpid, (pid_t pid, int *status, int flags), (pid, status, flags))
CHILD(waitid, (idtype_t type, id_t id, siginfo_t *info, int flags), (type, id, info, flags))
CHILD(wait3, (int *status, int flags, struct rusage *usage), (status, flags, usage))
CHILD(wait4, (pid_t pid, int *status, int flags, struct rusage *usage), (pid, status, flags, usage))
CHILD(system, (const char *command), (command))
CHILD(pclose, (FILE * stream), (stream))
