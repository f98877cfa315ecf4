#include "run/naming.h"

#include "os/lasting.h"
#include "os/proc.h"
#include "os/text.h"
#include "os/warn.h"
#include "run/settings.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

/* For a script, the kernel puts the interpreter and at most one option before the file that was run. */
static const char *program_name(void)
{
	const char *file = (const char *)getauxval(AT_EXECFN), *program = proc_arguments()[0] ?: "";

	for (int i = 1; file && i <= 2 && proc_arguments()[i - 1] && proc_arguments()[i]; i++)
		if (strcmp(proc_arguments()[i], file) == 0)
			program = file;

	const char *slash = strrchr(program, '/');

	program = slash ? slash + 1 : program;
	program += *program == '-'; /* a login shell */
	return *program ? program : "program";
}

static void add_placeholder(struct text *path, char letter)
{
	if (letter == 'n')
		text_add(path, program_name());
	else if (letter == 'p')
		text_add_number(path, (uint64_t)sys(getpid), 10);
	else if (letter == 'h')
		text_add(path, settings.host);
	else if (letter == 'r')
		text_add_number(path, settings.rank < 0 ? 0 : (uint64_t)settings.rank, 10);
	else
		text_add(path, "%");
}

static void expand(struct text *path, const char *pattern, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (pattern[i] == '%' && i + 1 < length && strchr("nphr%", pattern[i + 1]))
			add_placeholder(path, pattern[++i]);
		else
			text_add_part(path, pattern + i, 1);
	}
}

static bool names_folder(const char *path)
{
	struct stat status = {};

	return sys(newfstatat, AT_FDCWD, path, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

/* Ranks get a file each, even where the pattern forgets to tell them apart. */
const char *naming_profile_path(void)
{
	const char *pattern = settings.options.output ?: "", *home = proc_variable("HOME");
	char buffer[PATH_MAX];
	struct text path = text_in(buffer, sizeof(buffer));

	if (strncmp(pattern, "~/", 2) == 0 && home) {
		text_add(&path, home);
		pattern++;
	} else if (pattern[0] != '/') {
		text_add(&path, settings.directory);
		text_add(&path, strcmp(settings.directory, "/") == 0 ? "" : "/");
	}

	size_t stem = strlen(pattern), suffix = strlen(RAW_SUFFIX);

	if (stem >= suffix && strcmp(pattern + stem - suffix, RAW_SUFFIX) == 0)
		stem -= suffix;
	expand(&path, pattern, stem);

	bool folder = !pattern[stem] && (!*pattern || names_folder(buffer));

	if (folder) {
		text_add(&path, path.start[path.length - 1] == '/' ? "" : "/");
		add_placeholder(&path, 'n');
	}
	if (settings.rank >= 0 && !strstr(pattern, "%r") && !strstr(pattern, "%p"))
		expand(&path, ".rank%r", strlen(".rank%r"));
	text_add(&path, folder ? RAW_SUFFIX : pattern + stem);
	if (path.cut)
		WARN("the profile's name is too long; running without a profile");
	return path.cut ? nullptr : lasting_copy(buffer, path.length);
}
