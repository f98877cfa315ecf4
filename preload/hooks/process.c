/* The process's milestones: main, fork and exit. */
#include "record/census.h"
#include "retainers/retainers.h"
#include "run/guest.h"
#include "run/profile.h"
#include "run/real.h"
#include "run/thread.h"

#include <stdlib.h>
#include <unistd.h>

typedef int main_function(int count, char **arguments, char **environment);
typedef int start_function(main_function *, int, char **, void *, void *, void *, void *);

static main_function *program_main;

static NOINLINE void enter_main(void)
{
	struct slot *slot = guest_enter();

	if (!slot)
		return;
	census_read_usage(&header->at_main);
	thread_set_phase(slot, modules_frame_of(RAW_TAG_MAIN, (uintptr_t)program_main));
	guest_leave();
}

static NOINLINE void begin_exit(bool main_returned)
{
	struct slot *slot = guest_enter_if_recording();

	if (!slot)
		return;
	if (!header->at_exit.time_ns)
		census_read_usage(&header->at_exit);
	if (main_returned)
		thread_set_phase(slot, raw_frame(RAW_TAG_NOTE, 0, RAW_NOTE_EXIT));
	guest_leave();
}

static STACK_ENTRY int run_main(int count, char **arguments, char **environment)
{
	enter_main();

	int status = program_main(count, arguments, environment);

	RETAINERS_NOTE_EXIT();
	begin_exit(true);
	return status;
}

EXPORT start_function start_main __asm__("__libc_start_main");

int start_main(main_function *main, int count, char **arguments, void *init, void *fini, void *loader_fini, void *stack)
{
	program_main = main;
	return ((start_function *)NEXT_NAMED("__libc_start_main"))(run_main, count, arguments, init, fini, loader_fini,
								   stack);
}

EXPORT void exit(int status)
{
	RETAINERS_NOTE_EXIT();
	begin_exit(false);
	NEXT(exit)(status);
	unreachable();
}

#define SUDDEN_EXIT(name)                                                                                              \
	EXPORT void name(int status)                                                                                   \
	{                                                                                                              \
		RETAINERS_NOTE_EXIT();                                                                                 \
		profile_end(RAW_END_EXIT, status);                                                                     \
		NEXT(name)(status);                                                                                    \
		unreachable();                                                                                         \
	}

SUDDEN_EXIT(_exit)
SUDDEN_EXIT(_Exit)
SUDDEN_EXIT(quick_exit)

/* Its parent ends by a call inside libc. */
EXPORT int daemon(int keep_directory, int keep_streams)
{
	RETAINERS_NOTE_EXIT();
	profile_end(RAW_END_EXIT, 0);

	int result = NEXT(daemon)(keep_directory, keep_streams);

	if (result < 0)
		profile_go_on();
	return result;
}

/* The fork for signal handlers, which skips the atfork handlers. */
EXPORT pid_t _Fork(void)
{
	guest_before_fork();

	pid_t child = NEXT(_Fork)();

	if (child == 0)
		guest_after_fork_in_child();
	else
		guest_after_fork_in_parent();
	return child;
}
