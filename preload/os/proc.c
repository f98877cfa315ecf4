#include "os/proc.h"

#include "os/listing.h"
#include "os/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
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

const char *proc_value_if_named(const char *entry, const char *name)
{
	size_t length = strlen(name);

	return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : nullptr;
}

const char *proc_variable_in(char *const *list, const char *name)
{
	const char *value = nullptr;

	for (; list && *list && !value; list++)
		value = proc_value_if_named(*list, name);
	return value;
}

const char *proc_variable(const char *name)
{
	return proc_variable_in(proc_environment(), name);
}

static uint64_t nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * 1000;
}

void proc_usage(struct raw_usage *usage)
{
	struct rusage used = {};

	sys(getrusage, RUSAGE_SELF, &used);
	usage->user_ns = nanoseconds(used.ru_utime);
	usage->system_ns = nanoseconds(used.ru_stime);
	usage->minor_faults = (uint64_t)used.ru_minflt;
	usage->major_faults = (uint64_t)used.ru_majflt;
	usage->voluntary_switches = (uint64_t)used.ru_nvcsw;
	usage->involuntary_switches = (uint64_t)used.ru_nivcsw;
	usage->max_rss = (uint64_t)used.ru_maxrss * 1024;
}

/* The text is cut to fit, and ends in a zero. */
static bool read_file(const char *path, char *text, size_t size)
{
	long fd = sys(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC),
	     length = fd < 0 ? 0 : sys(read, fd, text, size - 1);

	if (fd >= 0)
		sys(close, fd);
	text[length < 0 ? 0 : length] = '\0';
	return length > 0;
}

static bool mask_has(const char *status, const char *label, int number)
{
	const char *line = strstr(status, label);
	uint64_t mask = 0;

	if (line)
		text_read_number(line + strlen(label), 16, &mask);
	return mask >> (number - 1) & 1;
}

bool proc_thread_holds_signal(uint32_t tid, int number)
{
	char buffer[64], status[2048] = "";
	struct text path = text_in(buffer, sizeof(buffer));

	text_add(&path, "/proc/self/task/");
	text_add_number(&path, tid, 10);
	text_add(&path, "/status");
	return read_file(path.start, status, sizeof(status)) &&
	       (mask_has(status, "SigPnd:\t", number) || mask_has(status, "SigBlk:\t", number));
}

bool proc_resident(uint64_t *all, uint64_t *files)
{
	char line[128] = "";
	uint64_t pages[3]; /* size, resident, shared */

	if (!read_file("/proc/thread-self/statm", line, sizeof(line) - 3))
		return false;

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

bool proc_thread_has_ended(uint32_t tid)
{
	char target;

	if (proc_thread_is_gone(tid))
		return true;
	return tid == sys(getpid) && sys(readlinkat, AT_FDCWD, "/proc/self/cwd", &target, 1) == -ENOENT &&
	       sys(readlinkat, AT_FDCWD, "/proc/thread-self/cwd", &target, 1) > 0;
}

void proc_each_thread(void (*visit)(uint32_t))
{
	static BULKY struct listing listing;
	long fd = sys(openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	uint64_t tid;

	if (fd < 0)
		return;
	listing_begin(&listing, fd);
	for (const char *name; (name = listing_next(&listing));)
		if (text_read_number(name, 10, &tid) != name)
			visit((uint32_t)tid);
	sys(close, fd);
}

/* START-END ACCESS OFFSET MAJOR:MINOR INODE NAME */
static struct proc_mapping parse_mapping(const char *line)
{
	uint64_t start, end, unused, inode;
	const char *access = text_read_number(text_read_number(line, 16, &start) + 1, 16, &end) + 1,
		   *field = access + 5;

	for (int i = 0; i < 3; i++)
		field = text_read_number(field, 16, &unused) + 1;
	field = text_read_number(field, 10, &inode);
	return (struct proc_mapping){ .start = start,
				      .end = end,
				      .is_private_data = access[0] == 'r' && access[1] == 'w' && access[3] == 'p',
				      .has_file = inode,
				      .is_main_stack = !inode && strstr(field, "[stack]") };
}

void proc_each_mapping(void (*visit)(const struct proc_mapping *))
{
	static BULKY char piece[ARCH_PAGE];
	long fd = sys(openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC), length;
	char start_of_line[128];
	struct text line = text_in(start_of_line, sizeof(start_of_line));

	if (fd < 0)
		return;
	while ((length = sys(read, fd, piece, sizeof(piece))) > 0) {
		for (const char *next = piece; next < piece + length; next++) {
			text_add_part(&line, next, 1);
			if (*next != '\n')
				continue;

			const struct proc_mapping mapping = parse_mapping(line.start);

			visit(&mapping);
			line = text_in(start_of_line, sizeof(start_of_line));
		}
	}
	sys(close, fd);
}
