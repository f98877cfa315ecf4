#include "os/warn.h"

#include "os/sys.h"
#include "os/text.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
	bool wanted;
	dev_t device;
	ino_t inode;
} stream;

void warn_start(bool quiet)
{
	struct stat status = {};

	stream.wanted = !quiet && sys(fstat, STDERR_FILENO, &status) == 0;
	stream.device = status.st_dev;
	stream.inode = status.st_ino;
}

/* A daemon closes descriptor 2, and its next data file gets the number. */
static bool still_stderr(void)
{
	struct stat status = {};

	return sys(fstat, STDERR_FILENO, &status) == 0 && status.st_dev == stream.device &&
	       status.st_ino == stream.inode;
}

/* A closed pipe or a file size limit must not kill the program on our account. */
static void write_without_signals(const struct text *line)
{
	uint64_t mask = sys_block_signals();
	long result = sys(write, STDERR_FILENO, line->start, line->length);

	if (result == -EPIPE || result == -EFBIG) {
		uint64_t raised = 1ULL << ((result == -EPIPE ? SIGPIPE : SIGXFSZ) - 1);
		const struct timespec now = {};

		sys(rt_sigtimedwait, &raised, 0, &now, sizeof(raised));
	}
	sys_restore_signals(mask);
}

void warn_join(const char *const parts[])
{
	char buffer[512];
	struct text line = text_in(buffer, sizeof(buffer));

	if (!stream.wanted || !still_stderr())
		return;
	text_add(&line, "libprof: ");
	for (; *parts; parts++)
		text_add(&line, *parts);
	for (unsigned char *c = (unsigned char *)buffer; *c; c++) {
		if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0) /* a C1 control */
			c[0] = c[1] = '?';
		if (*c < ' ' || *c == 0x7f)
			*c = '?';
	}
	buffer[line.length++] = '\n';
	write_without_signals(&line);
}

const char *warn_reason(long error)
{
	const char *reason = strerrordesc_np((int)(error < 0 ? -error : error));

	return reason ? reason : "unknown error";
}
