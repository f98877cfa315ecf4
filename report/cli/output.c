#include "cli/output.h"

#include "base/alloc.h"
#include "base/pattern.h"
#include "shared/layout.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool starts_with(const char *path, const char *magic)
{
	char start[sizeof(RAW_MAGIC)] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	bool found = read(fd, start, sizeof(start) - 1) > 0 && after_prefix(start, magic);

	close(fd);
	return found;
}

static bool names_standard_output(const char *path)
{
	return !path || !strcmp(path, "-");
}

static bool is_terminal(const char *path)
{
	struct stat file;

	if (names_standard_output(path))
		return isatty(STDOUT_FILENO);
	if (stat(path, &file) != 0 || !S_ISCHR(file.st_mode))
		return false;

	int fd = open(path, O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	bool terminal = fd >= 0 && isatty(fd);

	if (fd >= 0)
		close(fd);
	return terminal;
}

bool output_allowed(const char *path, bool binary, struct error *err)
{
	struct stat file = {};

	if (binary && is_terminal(path))
		return error_set(err, "this format is binary, and would garble the terminal: write it with -o FILE");
	if (names_standard_output(path))
		return true;
	if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
		return error_set(err, "%s is a directory; -o takes the name of a file", path);
	if (S_ISREG(file.st_mode) && starts_with(path, RAW_MAGIC))
		return error_set(err, "%s is a profile, and -o would destroy it; give the report another name", path);
	if (S_ISREG(file.st_mode) && starts_with(path, ELFMAG))
		return error_set(err, "%s is a program, and -o would destroy it; give the report another name", path);
	if (fnmatch("*" RAW_SUFFIX, path, 0) == 0)
		return error_set(err, "%s is named like a profile; -o takes the name of the report to write", path);
	return true;
}

static bool is_standard_output(const struct stat *file)
{
	struct stat standard;

	return fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == file->st_dev &&
	       standard.st_ino == file->st_ino;
}

static mode_t mode_of_new_files(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static const char *volatile unfinished_draft;

static void remove_draft_and_die(int signal_number)
{
	if (unfinished_draft)
		unlink(unfinished_draft);
	raise(signal_number);
}

static void remove_draft_if_interrupted(const char *draft)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };
	struct sigaction action = { .sa_handler = remove_draft_and_die, .sa_flags = SA_RESETHAND }, before;

	unfinished_draft = draft;
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (sigaction(signals[i], nullptr, &before) == 0 && before.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, nullptr);
}

static FILE *open_draft(struct output *output, const char *path, mode_t mode)
{
	output->target = realpath(path, nullptr);
	if (!output->target)
		output->target = xstrdup(path);

	int folder = (int)(basename(output->target) - output->target);

	output->draft = xasprintf("%.*s.prof-report.XXXXXX", folder, output->target);

	int fd = mkostemp(output->draft, O_CLOEXEC);

	if (fd < 0)
		return nullptr;
	remove_draft_if_interrupted(output->draft);
	fchmod(fd, mode);
	return fdopen(fd, "w");
}

bool output_open(struct output *output, const char *path, struct error *err)
{
	struct stat file;

	*output = (struct output){ .stream = stdout, .name = "standard output" };
	if (names_standard_output(path))
		return true;
	output->name = path;
	if (stat(path, &file) != 0)
		output->stream = open_draft(output, path, mode_of_new_files());
	else if (is_standard_output(&file))
		return true;
	else if (!S_ISREG(file.st_mode))
		output->stream = fopen(path, "we");
	else
		output->stream = access(path, W_OK) == 0 ? open_draft(output, path, file.st_mode & 0777) : nullptr;
	if (output->stream)
		return true;
	error_set(err, "cannot write %s: %s", path, strerror(errno));
	free(output->target);
	free(output->draft);
	return false;
}

bool output_close(struct output *output, bool keep, struct error *err)
{
	bool written = !ferror(output->stream);

	written &= (output->stream == stdout ? fflush(stdout) : fclose(output->stream)) == 0;
	if (keep && (!written || (output->draft && rename(output->draft, output->target) != 0)))
		keep = error_set(err, "cannot write %s: %s", output->name, strerror(errno));
	if (!keep && output->draft)
		unlink(output->draft);
	unfinished_draft = nullptr;
	free(output->target);
	free(output->draft);
	return keep;
}
