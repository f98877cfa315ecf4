#include "run/settings.h"

#include "os/lasting.h"
#include "os/proc.h"
#include "os/random.h"
#include "os/text.h"
#include "os/warn.h"
#include "shared/layout.h"
#include "shared/values.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

struct settings settings;

static const char *value_if_named(const char *entry, const char *name)
{
	size_t length = strlen(name);

	return strncmp(entry, name, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

/* Not getenv(): libc may not be set up yet, and bash has one of its own. */
static const char *variable(const char *name)
{
	const char *value = NULL;

	for (char **entry = proc_environment(); *entry && !value; entry++)
		value = value_if_named(*entry, name);
	return value;
}

static void complain_of_name(const char *entry, const char *name, size_t length)
{
	const struct option_spec *meant = option_resembling(name, length);
	char known[OPTION_VARIABLE_SIZE];

	if (!meant) {
		WARN("ignoring ", entry, ": no such setting; see libprof(7)");
		return;
	}
	option_variable(meant, known);
	WARN("ignoring ", entry, ": did you mean ", known, "?");
}

/* An empty value is how people unset a variable. */
static void read_options(void)
{
	settings.options = OPTIONS_DEFAULT;
	for (char **entry = proc_environment(); *entry; entry++) {
		if (strncmp(*entry, OPTIONS_PREFIX, strlen(OPTIONS_PREFIX)) != 0 ||
		    value_if_named(*entry, SETTINGS_RUN))
			continue;

		const char *name = *entry + strlen(OPTIONS_PREFIX), *equals = strchr(name, '='), *expected;

		if (!equals || !equals[1])
			continue;

		const struct option_spec *spec = option_find(name, (size_t)(equals - name));

		if (!spec)
			complain_of_name(*entry, name, (size_t)(equals - name));
		else if ((expected = option_set(&settings.options, spec, equals + 1)))
			WARN("ignoring ", *entry, ": expected ", expected);
	}
	settings.options.exact |= settings.options.retainers;
}

static int32_t find_rank(void)
{
	static const char *const names[] = { "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID" };

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++) {
		const char *value = variable(names[i]);
		uint64_t rank;

		if (value && value_count(value, &rank) && rank <= INT32_MAX)
			return (int32_t)rank;
	}
	return -1;
}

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
	struct stat status = { 0 };

	return sys(newfstatat, AT_FDCWD, path, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

/* Ranks get a file each, even where the pattern forgets to tell them apart. */
static bool name_profile(void)
{
	const char *pattern = settings.options.output ?: "", *home = variable("HOME");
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
	else
		settings.path = lasting_copy(buffer, path.length);
	return settings.path;
}

static uint64_t output_hash(void)
{
	const char *output = variable(OPTIONS_PREFIX "OUTPUT") ?: "";

	return text_hash(output, strlen(output), 0);
}

/* PROF_RUN is ID:HASH:PATH. A descendant that is given another PROF_OUTPUT is meant to start a run of its own. */
static bool join_run(void)
{
	const char *run = variable(SETTINGS_RUN);
	uint64_t hash;

	if (!run || *(run = text_read_number(run, 16, &settings.run_id)) != ':' ||
	    *(run = text_read_number(run + 1, 16, &hash)) != ':' ||
	    (hash != output_hash() && variable(OPTIONS_PREFIX "OUTPUT")))
		return false;
	settings.path = lasting_copy(run + 1, strlen(run + 1));
	return settings.path;
}

static const char *current_directory(void)
{
	char path[PATH_MAX];

	path[0] = '\0';
	if (sys(getcwd, path, sizeof(path)) < 0 || path[0] != '/')
		return ".";
	return lasting_copy(path, strlen(path)) ?: ".";
}

/* The program may overwrite its environment's strings, so we keep none of them past start-up. */
bool settings_read(void)
{
	const char *quiet_text = variable(OPTIONS_PREFIX "QUIET");
	struct utsname system = { 0 };
	bool quiet = false;

	if (quiet_text)
		value_switch(quiet_text, &quiet);
	settings.descendant = join_run();
	if (settings.descendant && !settings.run_id) /* it may be in a sandbox, so make no system call */
		return false;
	if (!settings.descendant) /* the first process has complained of the settings already */
		warn_start(quiet);
	read_options();
	if (settings.descendant)
		warn_start(quiet);
	settings.rank = find_rank();
	sys(uname, &system);
	memcpy(settings.host, system.nodename, sizeof(settings.host));
	settings.directory = current_directory();
	if (settings.descendant)
		return true;

	uint64_t entropy = sys_clock_ns(CLOCK_REALTIME) ^ (uint64_t)sys(getpid) << 40;

	settings.run_id = random_next(&entropy) | 1;
	return name_profile();
}

/* Some programs look for the auxiliary vector after the end of the environment. */
static const Elf64_auxv_t *auxiliary_vector(size_t *size)
{
	char **after = proc_environment();

	while (*after)
		after++;
	while (!*after) /* unsetenv() leaves more than one null */
		after++;

	const Elf64_auxv_t *first = (const void *)after, *last = first;

	while (last->a_type != AT_NULL)
		last++;
	*size = (size_t)(last + 1 - first) * sizeof(*first);
	return first;
}

void settings_announce_run(void)
{
	const char *path = settings.path ?: "";
	size_t count = 0, size = strlen(path) + 64, vector_size;

	while (environ && environ[count])
		count++;
	if (settings.descendant || !count)
		return;

	const Elf64_auxv_t *vector = auxiliary_vector(&vector_size);
	char **larger = lasting_take((count + 2) * sizeof(char *) + vector_size + size), **end = larger;

	if (!larger)
		return;

	struct text entry = text_in((char *)(larger + count + 2) + vector_size, size);

	text_add(&entry, SETTINGS_RUN "=");
	text_add_number(&entry, settings.run_id, 16);
	text_add(&entry, ":");
	text_add_number(&entry, output_hash(), 16);
	text_add(&entry, ":");
	text_add(&entry, path);
	for (size_t i = 0; i < count; i++)
		if (!value_if_named(environ[i], SETTINGS_RUN))
			*end++ = environ[i];
	*end = entry.start;
	memcpy(end + 2, vector, vector_size);
	environ = larger;
}

/* In place, so that copies of the list see it too. */
void settings_close_run(void)
{
	for (char **entry = environ; entry && *entry; entry++) {
		char *id = (char *)value_if_named(*entry, SETTINGS_RUN);

		if (id)
			memset(id, '0', strcspn(id, ":"));
	}
}
