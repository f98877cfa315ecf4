/* Holds every other thread still, in the handler of the tick's signal, which no program can block through libc.
 * A process does this once.
 * Context: inside the profiler; pause_answer() in the handler. */
#ifndef PROF_PAUSE_H
#define PROF_PAUSE_H

#include "record/slot.h"

struct paused_thread {
	const struct slot *slot; /* null if it has none */
	pthread_t handle;
	struct registers registers;
	const ucontext_t *interrupted; /* null for the thread that exits */
};

/* Null, or why a thread that runs the program's code could not be stopped. Call pause_end() either way. */
const char *pause_others(void);
void pause_each(void (*visit)(const struct paused_thread *thread));
void pause_end(void);
void pause_forget(void); /* after fork */

/* What the interrupted thread was doing. */
enum activity { ACTIVITY_PROGRAM, ACTIVITY_ALLOCATOR, ACTIVITY_PROFILER };

/* False if the signal is not a request of ours. */
bool pause_answer(const siginfo_t *info, const ucontext_t *interrupted, const struct slot *slot,
		  enum activity activity);

#endif
