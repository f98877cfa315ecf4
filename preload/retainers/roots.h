/* The memory from which a program can reach its heap.
 * Context: inside the profiler; roots_mark() with all other threads still. */
#ifndef PROF_ROOTS_H
#define PROF_ROOTS_H

#include "retainers/pause.h"

void roots_start(bool forked);

/* Gives the roots to mark.h, those with the most telling names first. `own` is the calling thread. */
void roots_mark(const struct paused_thread *own);

#endif
