#include "os/proc.h"

#include "os/sys.h"
#include "os/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

extern long *first_stack_word __asm__("__libc_stack_end");

char **proc_arguments(void)
{
	return (char **)(first_stack_word + 1);
}

char **proc_environment(void)
{
	return proc_arguments() + *first_stack_word + 1;
}

static uint64_t nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

void proc_usage(struct raw_usage *usage)
{
	struct rusage used = { 0 };

	sys(getrusage, RUSAGE_SELF, &used);
	usage->user_ns = nanoseconds(used.ru_utime);
	usage->system_ns = nanoseconds(used.ru_stime);
	usage->minor_faults = (uint64_t)used.ru_minflt;
	usage->major_faults = (uint64_t)used.ru_majflt;
	usage->voluntary_switches = (uint64_t)used.ru_nvcsw;
	usage->involuntary_switches = (uint64_t)used.ru_nivcsw;
	usage->max_rss = (uint64_t)used.ru_maxrss * 1024;
}

bool proc_resident(uint64_t *all, uint64_t *files)
{
	char line[128] = "";
	uint64_t pages[3]; /* size, resident, shared */
	long fd = sys(openat, AT_FDCWD, "/proc/thread-self/statm", O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;
	sys(read, fd, line, sizeof(line) - 4);
	sys(close, fd);

	const char *field = line;

	for (int i = 0; i < 3; i++)
		field = text_read_number(field, 10, &pages[i]) + 1;
	*all = pages[1] * ARCH_PAGE;
	*files = pages[2] * ARCH_PAGE;
	return true;
}

bool proc_thread_is_gone(uint32_t tid)
{
	return sys(tgkill, sys(getpid), tid, 0) == -ESRCH;
}
