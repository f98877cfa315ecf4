#include "read/input.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

size_t input_read(const struct input *in, uint64_t offset, void *buffer, size_t size)
{
	size_t done = 0;

	if (offset < in->head_size) {
		done = size < in->head_size - offset ? size : in->head_size - offset;
		memcpy(buffer, in->head + offset, done);
	}
	while (done < size) {
		ssize_t got =
			TEMP_FAILURE_RETRY(pread(in->fd, (char *)buffer + done, size - done, (off_t)(offset + done)));

		if (got <= 0)
			break;
		done += got;
	}
	return done;
}

uint64_t input_size(const struct input *in)
{
	struct stat status;

	if (!in->running)
		return in->size;
	return fstat(in->fd, &status) ? 0 : status.st_size;
}

uint64_t input_end(const struct input *in)
{
	uint64_t end = in->header.end;

	if (in->running)
		input_read(in, offsetof(struct raw_header, end), &end, sizeof(end));
	return end;
}

static bool check_regular(struct input *in, struct error *err)
{
	struct stat status;

	if (fstat(in->fd, &status))
		return error_set(err, "%s: %s", in->path, strerror(errno));
	if (S_ISDIR(status.st_mode))
		return error_set(err, "%s: is a directory; name a %s file", in->path, RAW_SUFFIX);
	if (!S_ISREG(status.st_mode))
		return error_set(err, "%s: is a pipe or a device; a profile must be a regular file", in->path);
	in->device = status.st_dev;
	in->inode = status.st_ino;
	in->size = status.st_size;
	return true;
}

static bool is_locked(int fd)
{
	if (flock(fd, LOCK_SH | LOCK_NB))
		return errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	return false;
}

static const char *foreign_hint(const char *start)
{
	if (!memcmp(start, ELFMAG, SELFMAG))
		return " but a program; profile it with profrun, and name the " RAW_SUFFIX " file";
	if (!memcmp(start, "\x1f\x8b", 2) || !memcmp(start, "\x28\xb5\x2f\xfd", 4) ||
	    !memcmp(start,
		    "\xfd"
		    "7zXZ",
		    5))
		return " but a compressed file; unpack it first";
	return "";
}

bool usage_is_sound(const struct raw_usage *usage)
{
	return is_counter(usage->time_ns | usage->user_ns | usage->system_ns | usage->minor_faults |
			  usage->major_faults | usage->voluntary_switches | usage->involuntary_switches |
			  usage->max_rss);
}

static bool gauge_is_sound(const struct raw_gauge *gauge)
{
	return is_level(gauge->now) && is_level(gauge->peak) && is_counter(gauge->peak_time_ns);
}

static bool header_is_sound(const struct raw_header *header)
{
	return header->version && header->header_size >= sizeof(*header) && header->header_size % RAW_REF_UNIT == 0 &&
	       usage_is_sound(&header->at_main) && usage_is_sound(&header->at_exit) &&
	       usage_is_sound(&header->latest) && gauge_is_sound(&header->heap) && gauge_is_sound(&header->mapped) &&
	       is_counter(header->peak_slack | header->census_ns | header->retainers_ns);
}

static bool read_header(struct input *in, struct error *err)
{
	if (!in->running)
		in->head_size = input_read(in, 0, in->head, in->size < sizeof(in->head) ? in->size : sizeof(in->head));

	struct raw_header *header = &in->header;
	size_t size = input_read(in, 0, header, sizeof(*header));

	if (!size)
		return error_set(err, "%s: the file is empty", in->path);
	if (memcmp(header->magic, RAW_MAGIC, size < sizeof(header->magic) ? size : sizeof(header->magic)) != 0)
		return error_set(err, "%s: not a libprof profile%s", in->path, foreign_hint(header->magic));
	if (header->version > RAW_VERSION)
		return error_set(err, "%s: format version %u is newer than this prof-report reads (%d); upgrade it",
				 in->path, header->version, RAW_VERSION);
	if (size < sizeof(*header))
		return error_set(err, "%s: the file is cut short inside its header, at byte %zu", in->path, size);
	if (!header_is_sound(header))
		return error_set(err, "%s: the header is damaged", in->path);
	header->host[sizeof(header->host) - 1] = '\0';
	return true;
}

static bool open_for(int access, struct input *in, const char *path, struct error *err)
{
	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	*in = (struct input){ .path = path, .fd = open(path, access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) };
	if (in->fd < 0)
		return error_set(err, "%s: %s", path, strerror(errno));

	/* The lock comes first, so that a process that ends just now is not taken for killed. */
	in->running = is_locked(in->fd);
	if (check_regular(in, err) && read_header(in, err))
		return true;
	input_close(in);
	return false;
}

bool input_open(struct input *in, const char *path, struct error *err)
{
	return open_for(O_RDONLY, in, path, err);
}

bool input_open_to_change(struct input *in, const char *path, struct error *err)
{
	if (!open_for(O_RDWR, in, path, err))
		return false;
	if (in->header.version == RAW_VERSION)
		return true;
	input_close(in);
	return error_set(err, "%s: written by another version of libprof", path);
}

void input_close(struct input *in)
{
	close(in->fd);
	in->fd = -1;
}
