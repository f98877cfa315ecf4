#include "launch/launch.h"

#include "base/error.h"
#include "launch/arguments.h"
#include "launch/target.h"
#include "live/live.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, EXIT_OWN_FAULT = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, SIGNAL_STATUS_BASE = 128 };

static int complain(const struct error *err, int status)
{
	fprintf(stderr, "profrun: %s\n", err->message);
	return status;
}

/* The shell adds, drops and rewrites variables, but the kernel still has the environment that it started with. */
static void undo_the_shells_changes(void)
{
	char path[PATH_MAX], *entry = NULL;
	size_t size = 0;

	snprintf(path, sizeof(path), "/proc/%d/environ", getppid());
	FILE *in = fopen(path, "re");

	if (!in)
		return;
	clearenv();
	while (getdelim(&entry, &size, '\0', in) > 0) {
		putenv(entry);
		entry = NULL;
	}
	free(entry);
	fclose(in);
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

/* An outer run's link is not the user's choice for this one. */
static void take_callers_environment(void)
{
	bool inside_a_run = getenv("PROF_RUN");

	undo_the_shells_changes();
	if (inside_a_run)
		unsetenv("PROF_LINK");
	unsetenv("PROF_RUN");
}

static void scratch_link(const char *scratch, char link[PATH_MAX])
{
	snprintf(link, PATH_MAX, "%s/profile", scratch);
}

static int become_program(const char *library, const char *scratch, char **command)
{
	struct error err;
	char link[PATH_MAX];

	if (!target_check(*command, &err))
		return complain(&err, EXIT_CANNOT_RUN);
	if (mkdir(scratch, S_IRWXU) != 0) {
		error_set(&err, "cannot make %s: %s; set TMPDIR", scratch, strerror(errno));
		return complain(&err, EXIT_OWN_FAULT);
	}
	scratch_link(scratch, link);
	setenv("PROF_LINK", link, false);
	preload(library);
	execvp(*command, command);

	int cause = errno;
	bool is_here = cause == ENOENT && !strchr(*command, '/') && access(*command, X_OK) == 0;

	rmdir(scratch);
	if (is_here)
		error_set(&err, "cannot run %s: it is not in PATH; did you mean ./%s?", *command, *command);
	else
		error_set(&err, "cannot run %s: %s", *command, strerror(cause));
	return complain(&err, cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static int start(const char *library, const char *scratch, const struct launch_arguments *arguments)
{
	if (arguments->action == LAUNCH_RUN)
		return become_program(library, scratch, arguments->command);
	if (arguments->action == LAUNCH_HELP)
		arguments_print_help(stdout);
	else
		puts("profrun (libprof) " PROF_VERSION);
	return EXIT_SUCCESS;
}

static int finish(long status, const char *scratch, const struct options *options)
{
	char link[PATH_MAX], profile[PATH_MAX] = "";
	int signal_number = status > SIGNAL_STATUS_BASE && status < SIGNAL_STATUS_BASE + NSIG
				    ? (int)status - SIGNAL_STATUS_BASE
				    : 0;

	scratch_link(scratch, link);
	bool written = readlink(options->link ?: link, profile, sizeof(profile) - 1) > 0;

	unlink(link);
	rmdir(scratch);
	/* To a shell, exit(130) and SIGINT look alike. The profile knows of the exit. */
	if (signal_number && !(written && control_record_signal(profile, signal_number)))
		signal_number = 0;
	printf("%d\n", signal_number);
	if (written && !options->quiet)
		puts(profile);
	else if (!options->quiet)
		fputs("profrun: no profile was written\n", stderr);
	return EXIT_SUCCESS;
}

int launch_main(int argc, char **argv)
{
	struct launch_arguments arguments;
	struct error err;
	bool starting = argc >= 3 && strcmp(argv[0], "start") == 0;

	if (!starting && (argc < 3 || strcmp(argv[0], "finish") != 0)) {
		error_set(&err, "prof-report --profrun is for profrun's own use");
		return complain(&err, EXIT_USAGE);
	}
	/* The finish runs in a subshell, whose start-up environment is the same. */
	take_callers_environment();
	if (!arguments_apply(argv + 3, &arguments, &err))
		return complain(&err, EXIT_USAGE);
	if (starting)
		return start(argv[1], argv[2], &arguments);
	return finish(strtol(argv[1], NULL, 10), argv[2], &arguments.options);
}
