#include "live/run_files.h"

#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static bool open_profile(int folder, const char *name, struct run_file *file, struct error *err)
{
	file->fd = openat(folder, name, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (file->fd < 0)
		return error_set(err, "%s: %s", name, strerror(errno));

	bool is_profile = pread(file->fd, &file->header, sizeof(file->header), 0) == sizeof(file->header) &&
			  memcmp(file->header.magic, RAW_MAGIC, sizeof(file->header.magic)) == 0;

	if (!is_profile || file->header.version != RAW_VERSION) {
		close(file->fd);
		return error_set(err, "%s: %s", name,
				 is_profile ? "written by another version of libprof" : "not a profile");
	}
	file->running = flock(file->fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
	flock(file->fd, LOCK_UN);
	return true;
}

static DIR *open_children(const char *path)
{
	char real[PATH_MAX], name[PATH_MAX + sizeof(RAW_CHILDREN_SUFFIX)];

	snprintf(name, sizeof(name), "%s" RAW_CHILDREN_SUFFIX, realpath(path, real) ?: path);
	return opendir(name);
}

bool run_files_visit(const char *path, run_file_visitor *visit, void *context, struct error *err)
{
	struct run_file first = { .first = true }, child = { 0 };
	struct error passed_over;

	if (!open_profile(AT_FDCWD, path, &first, err))
		return false;
	visit(&first, context);
	close(first.fd);

	DIR *children = open_children(path);

	if (!children)
		return true;
	for (const struct dirent *entry; (entry = readdir(children));) {
		if (!open_profile(dirfd(children), entry->d_name, &child, &passed_over))
			continue;
		if (child.header.run_id == first.header.run_id)
			visit(&child, context);
		close(child.fd);
	}
	closedir(children);
	return true;
}
