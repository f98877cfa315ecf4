/* What the library's unit tests share. Each test has a process to itself, so the library's globals start fresh. */
#ifndef PROF_TESTS_FIXTURE_H
#define PROF_TESTS_FIXTURE_H

#include "os/random.h"
#include "shared/layout.h"
#include "unit.h"

#include <stddef.h>

enum { SEEDS = 4, THREADS = 4 };

/* For inner loops and threads: ck_assert() writes to a file even when it holds. */
#define REQUIRE(condition)                                                                                             \
	do {                                                                                                           \
		if (!(condition))                                                                                      \
			ck_abort_msg("not so: %s", #condition);                                                        \
	} while (0)

/* Opens a profile that has no name, and cannot grow past `limit` bytes unless that is 0. */
void fixture_open_profile(uint64_t limit);

/* Visits the records of one kind as a reader would find them, and gives their number. `visit` may be NULL. */
size_t fixture_each_record(enum raw_chunk_kind kind, void (*visit)(const void *record, void *context), void *context);

/* Runs work(0) to work(THREADS - 1) at once. */
void fixture_in_threads(void *(*work)(void *number));

#endif
