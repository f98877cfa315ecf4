/* Works inside a handler on an alternate stack of the usual size, survives a stack overflow there, then unmaps it.
 * The setting must read back as the program left it, and ticks must fit on that stack and then keep off it. */
#include "hazard.h"
#include <setjmp.h>

static char *alternate;
static size_t alternate_size;
static sigjmp_buf recovery;

static void work_in_handler(int number)
{
	char *frame = __builtin_frame_address(0);
	CHECK(frame > alternate && frame < alternate + alternate_size, "signal %d came on another stack", number);
	work(0.02);
}

static void recover(int number)
{
	siglongjmp(recovery, number);
}

static NOINLINE long overflow(long depth)
{
	char frame[512];
	opaque(frame);
	return depth < 0 ? 0 : overflow(depth + 1) + (opaque(frame) != nullptr);
}

static void handle(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_ONSTACK };
	CHECK(sigaction(number, &action, nullptr) == 0, "sigaction: %m");
}

static NOINLINE void with_alternate_stack(void)
{
	handle(SIGUSR1, work_in_handler);
	handle(SIGSEGV, recover);
	for (int i = 0; i < 10; i++)
		raise(SIGUSR1);
	if (!sigsetjmp(recovery, 1))
		overflow(0);
	signal(SIGSEGV, SIG_DFL);
}

static NOINLINE void without_alternate_stack(void)
{
	work(0.15);
}

static void *run(void *unused)
{
	stack_t old;
	alternate_size = (SIGSTKSZ + 4095) & ~4095L;
	alternate = guarded_stack(alternate_size);
	CHECK(sigaltstack(&(stack_t){ .ss_sp = alternate, .ss_size = alternate_size }, &old) == 0, "sigaltstack: %m");
	CHECK(old.ss_flags == SS_DISABLE, "there was an alternate stack already");
	with_alternate_stack();
	CHECK(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, &old) == 0, "sigaltstack: %m");
	CHECK(old.ss_sp == alternate && old.ss_size == alternate_size, "the alternate stack was replaced");
	munmap(alternate, alternate_size);
	without_alternate_stack();
	return unused;
}

int main(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 20);
	CHECK(pthread_create(&thread, &attributes, run, nullptr) == 0, "pthread_create failed");
	pthread_join(thread, nullptr);
	return ok();
}
