/* The process's milestones: main, exit, exec, and giving up the right to create files. */
#include "record/census.h"
#include "retainers/retainers.h"
#include "run/guest.h"
#include "run/profile.h"
#include "run/real.h"
#include "run/thread.h"

#include <alloca.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

typedef int main_function(int count, char **arguments, char **environment);
typedef int start_function(main_function *, int, char **, void *, void *, void *, void *);

static main_function *program_main;

static NOINLINE void enter_main(void)
{
	struct slot *slot = guest_enter();

	if (!slot)
		return;
	census_read_usage(&header->at_main);
	thread_set_phase(slot, modules_frame_of(RAW_TAG_MAIN, (uintptr_t)program_main));
	guest_leave();
}

static NOINLINE void begin_exit(bool main_returned)
{
	struct slot *slot = guest_enter_if_recording();

	if (!slot)
		return;
	if (!header->at_exit.time_ns)
		census_read_usage(&header->at_exit);
	if (main_returned)
		thread_set_phase(slot, raw_frame(RAW_TAG_NOTE, 0, RAW_NOTE_EXIT));
	guest_leave();
}

static STACK_ENTRY int run_main(int count, char **arguments, char **environment)
{
	enter_main();

	int status = program_main(count, arguments, environment);

	RETAINERS_NOTE_EXIT();
	begin_exit(true);
	return status;
}

EXPORT start_function start_main __asm__("__libc_start_main");

int start_main(main_function *main, int count, char **arguments, void *init, void *fini, void *loader_fini, void *stack)
{
	program_main = main;
	return ((start_function *)NEXT_NAMED("__libc_start_main"))(run_main, count, arguments, init, fini, loader_fini,
								   stack);
}

EXPORT void exit(int status)
{
	RETAINERS_NOTE_EXIT();
	begin_exit(false);
	NEXT(exit)(status);
	__builtin_unreachable();
}

#define SUDDEN_EXIT(name)                                                                                              \
	EXPORT void name(int status)                                                                                   \
	{                                                                                                              \
		RETAINERS_NOTE_EXIT();                                                                                 \
		profile_end(RAW_END_EXIT, status);                                                                     \
		NEXT(name)(status);                                                                                    \
		__builtin_unreachable();                                                                               \
	}

SUDDEN_EXIT(_exit)
SUDDEN_EXIT(_Exit)
SUDDEN_EXIT(quick_exit)

/* Its parent ends by a call inside libc. */
EXPORT int daemon(int keep_directory, int keep_streams)
{
	RETAINERS_NOTE_EXIT();
	profile_end(RAW_END_EXIT, 0);

	int result = NEXT(daemon)(keep_directory, keep_streams);

	if (result < 0)
		profile_go_on();
	return result;
}

#define EXEC(name, parameters, ...)                                                                                    \
	EXPORT int name parameters                                                                                     \
	{                                                                                                              \
		profile_end(RAW_END_EXEC, 0);                                                                          \
		int result = NEXT(name)(__VA_ARGS__);                                                                  \
		profile_go_on();                                                                                       \
		return result;                                                                                         \
	}

EXEC(execve, (const char *path, char *const argv[], char *const envp[]), path, argv, envp)
EXEC(execvpe, (const char *file, char *const argv[], char *const envp[]), file, argv, envp)
EXEC(execv, (const char *path, char *const argv[]), path, argv)
EXEC(execvp, (const char *file, char *const argv[]), file, argv)
EXEC(fexecve, (int fd, char *const argv[], char *const envp[]), fd, argv, envp)
EXEC(execveat, (int fd, const char *path, char *const argv[], char *const envp[], int flags), fd, path, argv, envp,
     flags)

static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list list, bool has_environment)
{
	size_t count = 1;
	va_list counting;

	va_copy(counting, list);
	for (const char *argument = first; argument; argument = va_arg(counting, const char *))
		count++;
	va_end(counting);

	char **argv = alloca(count * sizeof(*argv));

	argv[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		argv[i] = va_arg(list, char *);
	return exec(path, argv, has_environment ? va_arg(list, char **) : environ);
}

#define EXEC_LIST(name, exec, has_environment)                                                                         \
	EXPORT int name(const char *path, const char *first, ...)                                                      \
	{                                                                                                              \
		va_list list;                                                                                          \
		va_start(list, first);                                                                                 \
		int result = exec_list(exec, path, first, list, has_environment);                                      \
		va_end(list);                                                                                          \
		return result;                                                                                         \
	}

EXEC_LIST(execl, execve, false)
EXEC_LIST(execle, execve, true)
EXEC_LIST(execlp, execvpe, false)

/* The fork for signal handlers, which skips the atfork handlers. */
EXPORT pid_t _Fork(void)
{
	guest_before_fork();

	pid_t child = NEXT(_Fork)();

	if (child == 0)
		guest_after_fork_in_child();
	else
		guest_after_fork_in_parent();
	return child;
}

/* A forked child must create its file while it still can. */
static void before_losing_rights(void)
{
	if (!guest_is_vfork_child() && guest_enter_if_started())
		guest_leave();
}

#define CONFINING(name, parameters, ...)                                                                               \
	EXPORT int name parameters                                                                                     \
	{                                                                                                              \
		before_losing_rights();                                                                                \
		return NEXT(name)(__VA_ARGS__);                                                                        \
	}

CONFINING(chroot, (const char *path), path)
CONFINING(setuid, (uid_t user), user)
CONFINING(seteuid, (uid_t user), user)
CONFINING(setreuid, (uid_t real, uid_t effective), real, effective)
CONFINING(setresuid, (uid_t real, uid_t effective, uid_t saved), real, effective, saved)
CONFINING(setrlimit, (__rlimit_resource_t resource, const struct rlimit *limit), resource, limit)
CONFINING(setrlimit64, (__rlimit_resource_t resource, const struct rlimit64 *limit), resource, limit)
CONFINING(prlimit, (pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit, struct rlimit *old), pid,
	  resource, limit, old)
CONFINING(prlimit64, (pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *limit, struct rlimit64 *old),
	  pid, resource, limit, old)
CONFINING(unshare, (int flags), flags)
CONFINING(setns, (int fd, int type), fd, type)

/* Another object may be loaded at the same address. dlopen() is not wrapped: it looks at who calls it. */
EXPORT int dlclose(void *handle)
{
	if (!guest_enter_if_started())
		return NEXT(dlclose)(handle);
	rules_begin_unload();
	guest_leave();

	int result = NEXT(dlclose)(handle);

	if (guest_enter()) {
		rules_end_unload();
		guest_leave();
	}
	return result;
}
