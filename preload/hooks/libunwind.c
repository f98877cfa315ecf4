/* Two calls that libunwind makes, and that must not reach the kernel when it runs for us. */
#include "run/real.h"
#include "stack/unwinder.h"

#include <unistd.h>

/* Four of these would be most of the cost of learning a rule. */
EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
	return UNLIKELY(unwinder_running) ? unwinder_sigprocmask(old) : NEXT(sigprocmask)(how, set, old);
}

/* It would keep a pipe open, for probing memory in a mode that we do not use. */
EXPORT int pipe2(int ends[2], int flags)
{
	return UNLIKELY(unwinder_running) ? -1 : NEXT(pipe2)(ends, flags);
}
