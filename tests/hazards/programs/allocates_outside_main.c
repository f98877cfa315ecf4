/* Allocates before any library's constructor has run, and again in exit handlers and destructors
 * while a detached thread is still busy. The allocator must work at both ends of the process. */
#include "hazard.h"

static char *early;

static void before_constructors(void)
{
	early = calloc(1, 100);
	CHECK(early, "calloc failed before the constructors");
	strcpy(early, "early");
	work(0.1);
}

[[gnu::used, gnu::section(".preinit_array")]] static void (*preinit)(void) = before_constructors;

static void at_exit(void)
{
	early = realloc(early, 1 << 20);
	CHECK(early, "realloc failed at exit");
	work(0.05);
}

[[gnu::destructor]] static void last_words(void)
{
	work(0.05);
	CHECK(strcmp(early, "early") == 0, "the early block changed");
	free(early);
	ok();
}

static void *never_finishes(void *unused)
{
	for (;;)
		churn();
	return unused;
}

int main(void)
{
	atexit(at_exit);
	work(0.1);
	pthread_detach(start_thread(never_finishes, nullptr));
	return 0;
}
