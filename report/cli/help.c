#include "cli/help.h"

#include <string.h>

#include "base/alloc.h"
#include "cli/options.h"
#include "shared/options.h"
#include "text/columns.h"

enum { HELP_WIDTH = 80, HELP_COLUMN = 27 };

static void write_entry(FILE *out, int used, const char *help)
{
	fprintf(out, "%*s", HELP_COLUMN - used, "");
	columns_wrap(out, help, HELP_COLUMN, HELP_COLUMN, HELP_WIDTH);
}

static void write_option(FILE *out, const struct cli_option *option)
{
	if (option->heading)
		fprintf(out, "\n%s:\n", option->heading);

	int used = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");

	used += fprintf(out, "--%s", option->name);
	if (option->value)
		used += *option->value == '[' ? fprintf(out, "[=%s", option->value + 1)
					      : fprintf(out, "=%s", option->value);

	char *choices = option->choice ? cli_choices_text(option->choice, UINT32_MAX) : nullptr;
	char *help = choices ? xasprintf("%s: %s", option->help, choices) : xstrdup(option->help);

	write_entry(out, used, help);
	free(help);
	free(choices);
}

void help_write(FILE *out)
{
	fputs("Usage: prof-report [OPTIONS] FILE...\n"
	      "Report on profiles that profrun recorded. Several files are merged.\n",
	      out);
	for (const struct cli_option *option = cli_options; option->name; option++)
		write_option(out, option);
	fputs("\nFormats:\n", out);
	for (const struct format *format = formats; format->name; format++)
		write_entry(out, fprintf(out, "  %s", format->name), format->help);
	fputs("\nMetrics:\n", out);
	for (size_t i = 0; i < METRIC_CHOICES; i++)
		write_entry(out, fprintf(out, "  %s", metric_specs[i].name), metric_specs[i].help);
	fputs("\nExit status: 0; 1 for bad input; 2 for a wrong command line; 3 from --fail-if.\n", out);
}

/* Bash splits `--metric=ti` into three words, and drops the empty one after `--metric=`. */
static const char completion_start[] = "_prof_report() {\n"
				       "\tlocal word=$2 option=$3 words=\n"
				       "\t[[ $word == = ]] && word=\n"
				       "\t[[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}\n"
				       "\tcase $option in\n";

/* After its own options, profrun is completed as the command that it runs. */
static const char profrun_start[] = "_profrun() {\n"
				    "\tlocal i\n"
				    "\tfor ((i = 1; i < COMP_CWORD; i++)); do\n"
				    "\t\tcase ${COMP_WORDS[i]} in\n"
				    "\t\t--) ((++i)) && break ;;\n"
				    "\t\t=) ((++i)) ;;\n"
				    "\t\t-o";
static const char profrun_middle[] = ") [[ ${COMP_WORDS[i + 1]} == = ]] || ((++i)) ;;\n"
				     "\t\t-*) ;;\n"
				     "\t\t*) break ;;\n"
				     "\t\tesac\n"
				     "\tdone\n"
				     "\tif ((i < COMP_CWORD)); then\n"
				     "\t\tdeclare -F _command_offset >/dev/null && _command_offset \"$i\"\n"
				     "\telif ((i == COMP_CWORD)) && [[ ${COMP_WORDS[i]} != [-=]* ]]; then\n"
				     "\t\tmapfile -t COMPREPLY < <(compgen -c -- \"$2\")\n"
				     "\telif [[ $2 == -* ]]; then\n"
				     "\t\tmapfile -t COMPREPLY < <(compgen -W '--help --version";

static void write_report_completion(FILE *out)
{
	fputs(completion_start, out);
	for (const struct cli_option *option = cli_options; option->name; option++) {
		if (!option->choice)
			continue;
		fprintf(out, "\t--%s", option->name);
		if (option->letter)
			fprintf(out, " | -%c", option->letter);
		fputs(") words='", out);
		for (size_t i = 0; option->choice(i); i++)
			fprintf(out, " %s", option->choice(i));
		fputs("' ;;\n", out);
	}
	fputs("\t*) [[ $word == -* ]] && words='", out);
	for (const struct cli_option *option = cli_options; option->name; option++)
		fprintf(out, " --%s", option->name);
	fputs("' ;;\n\tesac\n\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n", out);
}

static void write_profrun_completion(FILE *out)
{
	fputs(profrun_start, out);
	for (const struct option_spec *spec = option_specs; spec->name; spec++)
		if (spec->value)
			fprintf(out, " | --%s", spec->name);
	fputs(profrun_middle, out);
	for (const struct option_spec *spec = option_specs; spec->name; spec++)
		fprintf(out, " --%s", spec->name);
	fputs("' -- \"$2\")\n\tfi\n}\n", out);
}

void completion_write(FILE *out)
{
	fputs("# shellcheck shell=bash\n", out);
	write_report_completion(out);
	write_profrun_completion(out);
	fputs("complete -o default -F _prof_report prof-report\n"
	      "complete -o default -o filenames -F _profrun profrun\n",
	      out);
}
