#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <string.h>

#include "base/alloc.h"
#include "cli/actions.h"
#include "launch/launch.h"

int main(int argc, char **argv)
{
	static char buffer[1 << 16]; /* also makes the summary one write, as ranks share their stderr */
	struct request request;
	struct error err;

	if (argc > 1 && !strcmp(argv[1], "--profrun"))
		return launch_main(argc - 2, argv + 2);
	alloc_prepare();
	setlocale(LC_CTYPE, "C.UTF-8");
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	signal(SIGXFSZ, SIG_IGN);

	enum status status = request_parse(&request, argc, argv, &err) ? actions_run(&request, &err) : STATUS_USAGE;

	if (fflush(stdout) != 0 && status == STATUS_OK) {
		error_set(&err, "cannot write standard output: %s", strerror(errno));
		status = STATUS_BAD_INPUT;
	}
	if (status == STATUS_BAD_INPUT || status == STATUS_USAGE)
		fprintf(stderr, "prof-report: %s\n", err.message);
	if (status == STATUS_USAGE)
		fputs("Try 'prof-report --help'.\n", stderr);
	request_free(&request);
	return (int)status;
}
