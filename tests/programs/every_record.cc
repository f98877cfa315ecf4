// Leaves a record of every kind in a small profile: see tests/formats/README.md. Regions name its costs, so that the
// profile can be read without the binary.
#include <cstdlib>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cpu_time.h"
#include "prof.h"

struct Shape {
	virtual ~Shape() = default;
	char body[992] = {};
};

static void *volatile held;
static void *volatile scratch;

static void *send_greeting(void *pipe_end)
{
	prof_enter("send");
	if (write(*static_cast<int *>(pipe_end), "hello", 5) != 5)
		abort();
	prof_leave();
	return nullptr;
}

static void talk()
{
	int ends[2];
	char greeting[5];
	pthread_t thread;

	if (pipe(ends) || pthread_create(&thread, nullptr, send_greeting, &ends[1]))
		abort();
	if (read(ends[0], greeting, sizeof(greeting)) != sizeof(greeting))
		abort();
	pthread_join(thread, nullptr);
	usleep(20000);
}

static void fork_a_child()
{
	if (fork() == 0) {
		prof_enter("child");
		held = malloc(5000);
		_exit(0);
	}
	wait(nullptr);
}

int main()
{
	prof_enter("keep");
	held = new Shape;
	scratch = mmap(nullptr, 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	prof_leave();

	prof_enter("lose");
	for (int i = 0; i < 3; i++)
		scratch = malloc(700);
	prof_leave();

	prof_mark("churning");
	for (int round = 0; round < 5; round++) {
		prof_enter("churn");
		scratch = malloc(200000);
		FOR_CPU_SECONDS(0.02)
			for (int i = 0; i < 1000000; i++)
				(void)scratch;
		free(scratch);
		prof_leave();
	}
	talk();
	fork_a_child();
	return 0;
}
