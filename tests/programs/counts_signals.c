/* Says "ready", then the number of each signal as it comes, and ends at the end of its input. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGTERM };
	struct signalfd_siginfo arrival;
	sigset_t wanted;

	if (argc > 1 && strcmp(argv[1], "own-group") == 0)
		setpgid(0, 0);
	sigemptyset(&wanted);
	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
		sigaddset(&wanted, numbers[i]);
	sigprocmask(SIG_BLOCK, &wanted, nullptr);

	struct pollfd inputs[] = { { signalfd(-1, &wanted, 0), POLLIN, 0 }, { STDIN_FILENO, POLLIN, 0 } };

	dprintf(STDOUT_FILENO, "ready\n");
	while (poll(inputs, 2, -1) > 0 && inputs[0].revents && read(inputs[0].fd, &arrival, sizeof(arrival)) > 0)
		dprintf(STDOUT_FILENO, "%u\n", arrival.ssi_signo);
	return 0;
}
