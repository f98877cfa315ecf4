#include "cli/help.h"

#include <string.h>

#include "base/alloc.h"
#include "cli/options.h"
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
