/* The completion script for bash, from the option tables of prof-report and profrun. */
#include "cli/help.h"

#include "cli/options.h"
#include "shared/options.h"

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
