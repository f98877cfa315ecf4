#include "run/settings.h"

#include "os/lasting.h"
#include "os/proc.h"
#include "os/random.h"
#include "os/warn.h"
#include "run/lineage.h"
#include "run/naming.h"
#include "shared/values.h"

#include <limits.h>
#include <string.h>
#include <sys/utsname.h>

struct settings settings;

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
		    proc_value_if_named(*entry, LINEAGE_VARIABLE))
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
		const char *value = proc_variable(names[i]);
		uint64_t rank;

		if (value && value_count(value, &rank) && rank <= INT32_MAX)
			return (int32_t)rank;
	}
	return -1;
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
	const char *quiet_text = proc_variable(OPTIONS_PREFIX "QUIET");
	struct utsname system = {};
	bool quiet = false;

	if (quiet_text)
		value_switch(quiet_text, &quiet);
	settings.descendant = lineage_join();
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
	settings.path = naming_profile_path();
	return settings.path;
}
