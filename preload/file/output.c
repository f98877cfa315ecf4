/* Note [Claiming a name]
 * A profile is made with O_EXCL and locked with flock(), and the lock lasts as long as our mapping. Only the holder of
 * the lock may remove it. Between a file's creation and its locking a rival may take it for a finished one, so the
 * creator checks afterwards that it still has a name. */
#include "file/output.h"

#include "file/arena.h"
#include "os/lasting.h"
#include "os/listing.h"
#include "os/text.h"
#include "os/warn.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
	COUNTED_NAMES = 10,
	MOST_NAMES = 100,
	LONGEST_ADDITION = 64, /* to the run's path: ".d/", a pid, a clock reading and the suffix */
	LOOK = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
};

/* A forked child uses its parent's again: it is of the same run. */
static char *own_path;
static size_t own_path_size;

static bool make_room_for_path(const char *run_path)
{
	if (!own_path) {
		own_path_size = MIN(strlen(run_path) + LONGEST_ADDITION, PATH_MAX);
		own_path = lasting_take(own_path_size);
	}
	return own_path;
}

static bool is_ours(long fd, mode_t type)
{
	struct stat status = {};

	return sys(fstat, fd, &status) == 0 && (status.st_mode & S_IFMT) == type && status.st_nlink > 0 &&
	       status.st_uid == (uid_t)sys(geteuid);
}

static long create(long folder, const char *name)
{
	long fd = sys(openat, folder, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct stat status = {};

	if (fd < 0)
		return fd;

	/* A reader holds the lock for a moment too, so wait for it. */
	sys(flock, fd, LOCK_EX);
	sys(fstat, fd, &status);
	if (~status.st_mode & 0600) /* the umask's doing; we must be able to open it again */
		sys(fchmod, fd, 0600);

	long result = status.st_nlink ? arena_open(fd, own_path) : -EEXIST;

	if (result < 0 && result != -EEXIST)
		sys(unlinkat, folder, name, 0);
	sys(close, fd);
	return result;
}

/* On success the caller holds the file's lock. An empty file is what mktemp leaves for us. */
static bool is_finished_profile(long fd, uint32_t *exec_pid)
{
	struct raw_header old = {};

	if (!is_ours(fd, S_IFREG) || sys(flock, fd, LOCK_EX | LOCK_NB) == -EWOULDBLOCK || !is_ours(fd, S_IFREG))
		return false;
	if (sys(pread64, fd, &old, sizeof(old), 0) == 0)
		return true;
	*exec_pid = old.end_kind == RAW_END_EXEC ? old.pid : 0;
	return memcmp(old.magic, RAW_MAGIC, sizeof(old.magic)) == 0;
}

static bool is_running(long folder, const char *name)
{
	long fd = sys(openat, folder, name, LOOK);
	bool locked = fd >= 0 && sys(flock, fd, LOCK_SH | LOCK_NB) == -EWOULDBLOCK;

	if (fd >= 0)
		sys(close, fd);
	return locked;
}

static bool remove_profile(long folder, const char *name)
{
	sys(unlinkat, folder, name, 0);
	return false;
}

static bool any_profile(long folder, bool (*test)(long folder, const char *name))
{
	static BULKY struct listing listing;

	sys(lseek, folder, 0, SEEK_SET);
	listing_begin(&listing, folder);
	for (const char *name; (name = listing_next(&listing));) {
		const char *suffix = strstr(name, RAW_SUFFIX);

		if (suffix && !suffix[strlen(RAW_SUFFIX)] && test(folder, name))
			return true;
	}
	return false;
}

static struct text children_path(char *buffer, size_t size, const char *run_path)
{
	struct text path = text_in(buffer, size);

	text_add(&path, run_path);
	text_add(&path, RAW_CHILDREN_SUFFIX);
	return path;
}

/* False if the folder is in use, or is not ours. */
static bool clear_children(const char *run_path)
{
	char path[PATH_MAX];
	long folder = sys(openat, AT_FDCWD, children_path(path, sizeof(path), run_path).start, LOOK | O_DIRECTORY);

	if (folder < 0)
		return folder != -ENOTDIR && folder != -ELOOP;

	bool finished = is_ours(folder, S_IFDIR) && !any_profile(folder, is_running);

	if (finished) {
		any_profile(folder, remove_profile);
		sys(unlinkat, AT_FDCWD, path, AT_REMOVEDIR);
	}
	sys(close, folder);
	return finished;
}

static bool clear_finished_run(const char *path)
{
	long fd = sys(openat, AT_FDCWD, path, LOOK);
	uint32_t exec_pid = 0;

	if (fd < 0)
		return fd == -ENOENT && clear_children(path);

	/* In the middle of an exec a run holds no lock. */
	bool cleared = is_finished_profile(fd, &exec_pid) &&
		       (!exec_pid || exec_pid == sys(getpid) || sys(kill, exec_pid, 0) != 0) && clear_children(path) &&
		       sys(unlinkat, AT_FDCWD, path, 0) == 0;

	sys(close, fd);
	return cleared;
}

/* PID, then PID-1, PID-2... A process may exec any number of times, so soon the clock takes over. */
static void add_unique_part(struct text *name, unsigned attempt)
{
	text_add_number(name, (uint64_t)sys(getpid), 10);
	if (attempt) {
		text_add(name, "-");
		text_add_number(name, attempt < COUNTED_NAMES ? attempt : sys_clock_ns(CLOCK_MONOTONIC), 10);
	}
}

static long claim(const char *wanted, unsigned attempt)
{
	struct text name = text_in(own_path, own_path_size - strlen(RAW_CHILDREN_SUFFIX));
	size_t stem = strlen(wanted), suffix = strlen(RAW_SUFFIX);

	if (stem > suffix && strcmp(wanted + stem - suffix, RAW_SUFFIX) == 0)
		stem -= suffix;
	text_add_part(&name, wanted, stem);
	if (attempt) {
		text_add(&name, ".");
		add_unique_part(&name, attempt - 1);
	}
	text_add(&name, wanted + stem);
	if (name.cut)
		return -ENAMETOOLONG;

	bool cleared = clear_finished_run(own_path);
	struct stat status;
	long found = cleared ? -ENOENT : sys(newfstatat, AT_FDCWD, own_path, &status, AT_SYMLINK_NOFOLLOW);

	if (cleared)
		return create(AT_FDCWD, own_path);
	return found == 0 || found == -ENOENT ? -EEXIST : found;
}

/* Root could make a file beside /dev/null or /dev/stdout, but does not mean to. */
static bool is_among_devices(const char *path)
{
	return strncmp(path, "/dev/", strlen("/dev/")) == 0 && !strchr(path + strlen("/dev/"), '/');
}

const char *output_start_run(const char *path)
{
	long result = make_room_for_path(path) ? -EEXIST : -ENOMEM;

	if (is_among_devices(path)) {
		WARN("cannot write ", path, ": a profile must be a regular file; running without a profile");
		return nullptr;
	}
	for (unsigned attempt = 0; result == -EEXIST && attempt < MOST_NAMES; attempt++)
		result = claim(path, attempt);
	if (result < 0) {
		WARN("cannot write ", path, ": ", warn_reason(result), "; running without a profile");
		return nullptr;
	}
	if (strcmp(path, own_path) != 0)
		WARN(path, " is in use or is not our profile; writing ", own_path);
	return lasting_copy(own_path, strlen(own_path));
}

static long open_children(const char *path)
{
	long folder = sys(openat, AT_FDCWD, path, LOOK | O_DIRECTORY);

	if (folder != -ENOENT)
		return folder;

	long made = sys(mkdirat, AT_FDCWD, path, 0700);

	return made < 0 && made != -EEXIST ? made : sys(openat, AT_FDCWD, path, LOOK | O_DIRECTORY);
}

bool output_join_run(const char *run_path)
{
	if (!make_room_for_path(run_path))
		return false;

	struct text path = children_path(own_path, own_path_size, run_path);
	long folder = open_children(own_path), result = folder < 0 ? folder : -EEXIST;

	text_add(&path, "/");
	for (unsigned attempt = 0; result == -EEXIST && attempt < MOST_NAMES; attempt++) {
		struct text whole = path;

		add_unique_part(&whole, attempt);
		text_add(&whole, RAW_SUFFIX);
		result = whole.cut ? -ENAMETOOLONG : create(folder, own_path + path.length);
		if (result == -EACCES && !attempt && sys(fchmod, folder, 0700) == 0) /* made under a daemon's umask */
			result = -EEXIST;
	}
	if (folder >= 0)
		sys(close, folder);
	if (result < 0)
		WARN("cannot write ", own_path, ": ", warn_reason(result), "; this process is not profiled");
	return result == 0;
}
