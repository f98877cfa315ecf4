/* Each form of exec ends the profile, and takes it up again if it fails. */
#include "run/profile.h"
#include "run/real.h"

#include <alloca.h>
#include <stdarg.h>
#include <unistd.h>

#define EXEC(name, parameters, ...)                                                                                    \
	static typeof(name) *real_##name(void)                                                                         \
	{                                                                                                              \
		return NEXT(name);                                                                                     \
	}                                                                                                              \
	EXPORT int name parameters                                                                                     \
	{                                                                                                              \
		profile_end(RAW_END_EXEC, 0);                                                                          \
		int result = real_##name()(__VA_ARGS__);                                                               \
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

/* Or else each forked child would look them up, and fault in libc's symbol tables to do so. */
[[gnu::constructor]] static void find_usual_forms(void)
{
	real_execve();
	real_execvp();
}

static int exec_list(typeof(execve) *exec, const char *path, const char *first, va_list list, bool has_environment)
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
