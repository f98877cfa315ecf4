/* Steers the profiler through prof.h. It is valid as C and as C++. */
#include <prof.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "chores.h"

CENTRE void parse(void)
{
	prof_enter("parsing");
	release(hold(2));
	for (int i = 0; i < 3; i++) {
		prof_enter("token");
		release(hold(1));
		prof_leave();
	}
	prof_leave();
}

CENTRE void begin_request(const char *name)
{
	char copy[20] = "";

	prof_enter(strncpy(copy, name, sizeof(copy) - 1));
	memset(used(copy), 0, sizeof(copy));
}

CENTRE void nest(int depth)
{
	prof_enter("nested");
	if (depth > 1)
		nest(depth - 1);
	else
		release(hold(7));
	prof_leave();
}

CENTRE void *parse_often(void *unused)
{
	for (int i = 0; i < 50; i++)
		parse();
	return unused;
}

CENTRE void regions(void)
{
	pthread_t other;

	prof_leave(); /* one too many */
	pthread_create(&other, nullptr, parse_often, nullptr);
	parse_often(nullptr);
	pthread_join(other, nullptr);
	begin_request("request");
	compute(0.2);
	release(hold(5));
	begin_request("reply");
	release(hold(3));
	prof_leave();
	prof_leave();
	nest(300);
	release(hold(11));
}

CENTRE void forks(void)
{
	prof_enter("serving");
	if (fork() == 0)
		parse();
	else
		wait(nullptr);
	prof_leave();
	release(hold(1));
}

#define PHASE(name)                                                                                                    \
	CENTRE void name(void)                                                                                         \
	{                                                                                                              \
		compute(0.1);                                                                                          \
		release(hold(100));                                                                                    \
	}

PHASE(at_first)
PHASE(without_ticks)
PHASE(without_either)
PHASE(without_census)

CENTRE void switches(void)
{
	at_first();
	prof_start_census();
	prof_stop_ticks();
	without_ticks();
	prof_stop_census();
	without_either();
	prof_start_ticks();
	without_census();
}

CENTRE void marks(void)
{
	void *blocks = hold(1000);

	prof_mark("loaded");
	prof_request_census();
	release(blocks);
	compute(0.05);
	prof_mark("a label that is far too long, and so is cut in an \xc3\xa9\xc3\xa9\xc3\xa9\xc3\xa9");
}

int main(int argc, char **argv)
{
	const char *scenario = argc > 1 ? argv[1] : "";

	if (!strcmp(scenario, "regions"))
		regions();
	if (!strcmp(scenario, "switches"))
		switches();
	if (!strcmp(scenario, "forks"))
		forks();
	if (!strcmp(scenario, "marks"))
		marks();
	return 0;
}
