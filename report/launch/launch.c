#include "launch/launch.h"

#include "base/alloc.h"
#include "base/error.h"
#include "launch/arguments.h"
#include "launch/death.h"
#include "launch/supervise.h"
#include "launch/target.h"
#include "read/input.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, EXIT_OWN_FAULT = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, SIGNAL_STATUS_BASE = 128 };

enum { WORD_LIBRARY, WORD_REPORT_COMMAND, WORD_ENVIRONMENT_FD, OWN_WORDS };

struct launch {
	const char *library;
	char *report_command;
	struct launch_arguments arguments;
	char scratch[PATH_MAX];
	char link[PATH_MAX + sizeof("/profile")]; /* in `scratch`; the library makes it lead to the profile */
};

static int complain(const struct error *err, int status)
{
	fprintf(stderr, "profrun: %s\n", err->message);
	return status;
}

static void read_environment(int fd)
{
	FILE *in = fdopen(fd, "r");
	char *entry = nullptr;
	size_t size = 0;

	if (!in)
		return;
	if (fgetc(in) == '\0')
		clearenv();
	// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the environment keeps each entry
	for (; !feof(in) && !ferror(in) && getdelim(&entry, &size, '\0', in) > 0; entry = nullptr)
		putenv(entry);
	free(entry);
	fclose(in);
}

/* This is a new run, even inside another, whose link is not the user's choice for this one. */
static void take_callers_environment(int fd)
{
	bool inside_a_run = getenv("PROF_RUN");

	read_environment(fd);
	if (inside_a_run)
		unsetenv("PROF_LINK");
	unsetenv("PROF_RUN");
}

/* We go first, so that a preloaded allocator is the one that we forward to. */
static void preload(const char *library)
{
	const char *others = getenv("LD_PRELOAD");
	char *all;

	if (others && *others && asprintf(&all, "%s:%s", library, others) >= 0) {
		setenv("LD_PRELOAD", all, true);
		free(all);
	} else {
		setenv("LD_PRELOAD", library, true);
	}
}

static bool make_scratch(struct launch *launch, struct error *err)
{
	const char *const folders[] = { getenv("TMPDIR"), "/tmp", "/dev/shm" };

	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		if (!folders[i] || *folders[i] != '/')
			continue;
		snprintf(launch->scratch, sizeof(launch->scratch), "%s/profrun.XXXXXX", folders[i]);
		if (mkdtemp(launch->scratch))
			return snprintf(launch->link, sizeof(launch->link), "%s/profile", launch->scratch) > 0;
	}
	return error_set(err, "cannot make a temporary directory: %s; set TMPDIR", strerror(errno));
}

static void remove_scratch(void *context)
{
	const struct launch *launch = context;

	unlink(launch->link);
	rmdir(launch->scratch);
}

/* Its failure shows in that the scratch directory has gone. */
static int become_program(void *context)
{
	const struct launch *launch = context;
	char **command = launch->arguments.command;
	struct error err;

	setenv("PROF_LINK", launch->arguments.options.link ?: launch->link, true);
	preload(launch->library);
	execvp(*command, command);

	int cause = errno;

	remove_scratch(context);
	if (cause == ENOENT && !strchr(*command, '/') && access(*command, X_OK) == 0)
		error_set(&err, "cannot run %s: it is not in PATH; did you mean ./%s?", *command, *command);
	else if (cause == ENOENT && (*command)[strcspn(*command, "/ =")] == '=')
		error_set(&err, "cannot run %s: a variable goes before profrun, or after env", *command);
	else if (cause == ENOENT && (*command)[strcspn(*command, "/ ")] == ' ')
		error_set(&err, "cannot run %s: give its arguments as words of their own, or use sh -c", *command);
	else
		error_set(&err, "cannot run %s: %s", *command, strerror(cause));
	return complain(&err, cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static char *as_typed_here(char *path)
{
	char here[PATH_MAX];
	size_t length = getcwd(here, sizeof(here)) ? strlen(here) : 0;

	return length && strncmp(path, here, length) == 0 && path[length] == '/' ? path + length + 1 : path;
}

/* In a process of its own, so that nothing in it can cost the program its exit status. */
static void summarise(const struct launch *launch, char *profile)
{
	char *words[] = { launch->report_command, "--summary", "--", as_typed_here(profile), nullptr };
	pid_t pid;

	if (posix_spawn(&pid, "/proc/self/exe", nullptr, nullptr, words, environ) == 0)
		waitpid(pid, nullptr, 0);
}

/* One that cannot be read has no rank and no known end. */
static struct raw_header header_of(const char *profile)
{
	struct input in;
	struct error err;

	if (!input_open(&in, profile, &err))
		return (struct raw_header){ .rank = -1 };
	input_close(&in);
	return in.header;
}

static void finish(struct launch *launch, int status)
{
	const struct options *options = &launch->arguments.options;
	char profile[PATH_MAX] = "";
	bool started = access(launch->scratch, F_OK) == 0;
	bool written = started && readlink(options->link ?: launch->link, profile, sizeof(profile) - 1) > 0;

	remove_scratch(launch);
	if (!written) {
		if (started && !options->quiet)
			fputs("profrun: no profile was written\n", stderr);
		return;
	}

	const struct raw_header header = header_of(profile);

	if (header.end_kind != RAW_END_EXIT) /* otherwise the run's other files need no look */
		death_record(profile, status);
	if (!options->quiet && (status || header.rank <= 0)) /* rank 0 speaks for all that end well */
		summarise(launch, profile);
}

/* A calling shell leaves its loop only if its command died of the signal. Our own core file is of no use. */
static int end_like(int status)
{
	sigset_t fatal;

	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status);
	prctl(PR_SET_DUMPABLE, 0);
	signal(WTERMSIG(status), SIG_DFL);
	sigemptyset(&fatal);
	sigaddset(&fatal, WTERMSIG(status));
	sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
	raise(WTERMSIG(status));
	return SIGNAL_STATUS_BASE + WTERMSIG(status);
}

/* An earlier run's link would pass for this one's. */
static bool clear_link(const char *link, struct error *err)
{
	struct stat status;

	if (!link || lstat(link, &status) != 0)
		return true;
	if (!S_ISLNK(status.st_mode))
		return error_set(err, "--link: %s exists and is not a symbolic link", link);
	return unlink(link) == 0 || error_set(err, "--link: cannot replace %s: %s", link, strerror(errno));
}

static int run(struct launch *launch)
{
	struct error err;
	int status;

	if (!target_check(*launch->arguments.command, &err))
		return complain(&err, EXIT_CANNOT_RUN);
	if (!clear_link(launch->arguments.options.link, &err) || !make_scratch(launch, &err))
		return complain(&err, EXIT_OWN_FAULT);
	prctl(PR_SET_NAME, "profrun");
	if (!supervise(&(struct supervision){ become_program, remove_scratch, launch }, &status)) {
		error_set(&err, "cannot start a process: %s", strerror(errno));
		remove_scratch(launch);
		return complain(&err, EXIT_OWN_FAULT);
	}
	finish(launch, status);
	return end_like(status);
}

int launch_main(int argc, char **argv)
{
	struct error err;

	if (argc < OWN_WORDS) {
		error_set(&err, "prof-report --profrun is for profrun's own use");
		return complain(&err, EXIT_USAGE);
	}
	struct launch launch = { .library = argv[WORD_LIBRARY], .report_command = argv[WORD_REPORT_COMMAND] };

	take_callers_environment((int)strtol(argv[WORD_ENVIRONMENT_FD], nullptr, 10));
	if (!arguments_apply(argv + OWN_WORDS, &launch.arguments, &err))
		return complain(&err, EXIT_USAGE);
	if (launch.arguments.action == LAUNCH_RUN)
		return run(&launch);
	if (launch.arguments.action == LAUNCH_HELP)
		arguments_print_help(stdout);
	else
		puts("profrun (libprof) " PROF_VERSION);
	return EXIT_SUCCESS;
}
