/* Calls by which a process may give up the right to create files. */
#include "run/guest.h"
#include "run/real.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

/* A forked child must create its file while it still can. */
static void before_losing_rights(void)
{
	if (!guest_is_vfork_child() && guest_enter_if_started())
		guest_leave();
}

#define CONFINING(name, parameters, ...)                                                                               \
	EXPORT int name parameters                                                                                     \
	{                                                                                                              \
		before_losing_rights();                                                                                \
		return NEXT(name)(__VA_ARGS__);                                                                        \
	}

CONFINING(chroot, (const char *path), path)
CONFINING(setuid, (uid_t user), user)
CONFINING(seteuid, (uid_t user), user)
CONFINING(setreuid, (uid_t real, uid_t effective), real, effective)
CONFINING(setresuid, (uid_t real, uid_t effective, uid_t saved), real, effective, saved)
CONFINING(setrlimit, (__rlimit_resource_t resource, const struct rlimit *limit), resource, limit)
CONFINING(setrlimit64, (__rlimit_resource_t resource, const struct rlimit64 *limit), resource, limit)
CONFINING(prlimit, (pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit, struct rlimit *old), pid,
	  resource, limit, old)
CONFINING(prlimit64, (pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *limit, struct rlimit64 *old),
	  pid, resource, limit, old)
CONFINING(unshare, (int flags), flags)
CONFINING(setns, (int fd, int type), fd, type)
