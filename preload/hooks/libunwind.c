/* Calls that libunwind makes, and that must not reach the kernel when it runs for us. */
#include "run/real.h"
#include "stack/unwinder.h"

#include <sys/mman.h>
#include <unistd.h>

/* They would let a tick into its own handler, since libc never blocks its signal, and be most of the cost of learning a
 * rule. libunwind uses the second from version 1.8. */
#define MASKING(name)                                                                                                  \
	EXPORT int name(int how, const sigset_t *set, sigset_t *old)                                                   \
	{                                                                                                              \
		return UNLIKELY(unwinder_running) ? unwinder_sigprocmask(old) : NEXT(name)(how, set, old);             \
	}

MASKING(sigprocmask)
MASKING(pthread_sigmask)

/* It would keep a pipe open, for probing memory in a mode that we do not use. */
EXPORT int pipe2(int ends[2], int flags)
{
	return UNLIKELY(unwinder_running) ? -1 : NEXT(pipe2)(ends, flags);
}

/* It would try whether this works, for the same mode, and perhaps after a seccomp filter has forbidden it. */
EXPORT int mincore(void *start, size_t size, unsigned char *pages)
{
	return UNLIKELY(unwinder_running) ? 0 : NEXT(mincore)(start, size, pages);
}
