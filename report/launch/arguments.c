#include "launch/arguments.h"

#include "base/alloc.h"
#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HELP_COLUMN = 26 };

static const struct {
	char letter;
	const char *name;
} short_flags[] = { { 'o', "output" }, { 'q', "quiet" } };

static const struct option_spec *find_short_flag(char letter)
{
	for (size_t i = 0; i < COUNT_OF(short_flags); i++)
		if (short_flags[i].letter == letter)
			return option_find(short_flags[i].name, strlen(short_flags[i].name));
	return nullptr;
}

static bool refuse_flag(const char *word, const char *name, size_t length, struct error *err)
{
	const struct option_spec *meant = length > 2 ? option_resembling(name, length) : nullptr;
	int shown = (int)(name + length - word);

	if (meant)
		return error_set(err, "unknown option %.*s; did you mean --%s?", shown, word, meant->name);
	return error_set(err, "unknown option %.*s; see profrun --help", shown, word);
}

/* Takes --name, --name=VALUE, --name VALUE, -o VALUE and -oVALUE, and steps past them. */
static bool apply_flag(char ***cursor, struct error *err)
{
	const char *word = *(*cursor)++;
	const char *name = word + (word[1] == '-' ? 2 : 1);
	size_t length = strcspn(name, "=");
	const char *value = name[length] ? name + length + 1 : nullptr;
	const struct option_spec *spec = option_find(name, length);

	if (!spec && word[1] != '-' && (spec = find_short_flag(*name)) && length > 1)
		value = name + 1;
	if (!spec)
		return refuse_flag(word, name, length, err);
	if (!value && spec->value && (!**cursor || strncmp(**cursor, "--", 2) == 0))
		return error_set(err, "--%s needs a value: --%s=%s", spec->name, spec->name, spec->value);
	if (!value)
		value = spec->value ? *(*cursor)++ : "1";

	struct options trial = OPTIONS_DEFAULT;
	const char *expected = option_set(&trial, spec, value);
	char variable[OPTION_VARIABLE_SIZE];

	if (expected)
		return error_set(err, "--%s=%s: expected %s", spec->name, value, expected);
	option_variable(spec, variable);
	setenv(variable, value, true);
	return true;
}

static bool read_environment(struct options *options, struct error *err)
{
	for (const struct option_spec *spec = option_specs; spec->name; spec++) {
		char variable[OPTION_VARIABLE_SIZE];

		option_variable(spec, variable);
		const char *value = getenv(variable);
		const char *expected = value && *value ? option_set(options, spec, value) : nullptr;

		if (expected)
			return error_set(err, "%s=%s: expected %s", variable, value, expected);
	}
	return true;
}

/* The library would run the program on without a profile. It alone expands `%n` and `~/`. */
static bool check_output_folder(const char *output, struct error *err)
{
	const char *slash = output ? strrchr(output, '/') : nullptr;

	if (!slash || *output == '~' || memchr(output, '%', (size_t)(slash - output)))
		return true;

	char *folder = xstrndup(output, (size_t)(slash + 1 - output));
	bool writable = access(folder, W_OK | X_OK) == 0 ||
			error_set(err, "cannot write a profile in %s: %s", folder, strerror(errno));

	free(folder);
	return writable;
}

bool arguments_apply(char **argv, struct launch_arguments *arguments, struct error *err)
{
	*arguments = (struct launch_arguments){ .options = OPTIONS_DEFAULT };
	while (*argv && (*argv)[0] == '-' && (*argv)[1] && strcmp(*argv, "--") != 0) {
		if (strcmp(*argv, "--help") == 0 || strcmp(*argv, "-h") == 0)
			arguments->action = LAUNCH_HELP;
		else if (strcmp(*argv, "--version") == 0 || strcmp(*argv, "-V") == 0)
			arguments->action = LAUNCH_VERSION;
		if (arguments->action != LAUNCH_RUN)
			return true;
		if (!apply_flag(&argv, err))
			return false;
	}
	arguments->command = *argv && strcmp(*argv, "--") == 0 ? argv + 1 : argv;
	if (!*arguments->command)
		return error_set(err, "no program to run. Usage: profrun [OPTIONS] [--] PROGRAM [ARGUMENTS]");
	return read_environment(&arguments->options, err) && check_output_folder(arguments->options.output, err);
}

static void print_option(FILE *out, const struct option_spec *spec)
{
	int width = fprintf(out, "  ");

	for (size_t i = 0; i < COUNT_OF(short_flags); i++)
		if (strcmp(short_flags[i].name, spec->name) == 0)
			width += fprintf(out, "-%c, ", short_flags[i].letter);
	width += fprintf(out, "--%s%s%s", spec->name, spec->value ? "=" : "", spec->value ?: "");
	fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", spec->help);
}

void arguments_print_help(FILE *out)
{
	fputs("Usage: profrun [OPTIONS] [--] PROGRAM [ARGUMENTS]\n"
	      "Runs PROGRAM, records its CPU time, allocation and heap in PROGRAM.prof.raw, and sums them up.\n\n",
	      out);
	for (const struct option_spec *spec = option_specs; spec->name; spec++)
		print_option(out, spec);
	fprintf(out, "%-*s%s\n", HELP_COLUMN, "  -h, --help", "print this text");
	fprintf(out, "%-*s%s\n", HELP_COLUMN, "  -V, --version", "print the version");
	fputs("\n--some-name=X is also PROF_SOME_NAME=X in the environment. Read the profile with prof-report.\n", out);
}
