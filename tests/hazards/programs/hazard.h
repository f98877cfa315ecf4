/* Checks and busy work common to the programs in this folder. Include it first. */
#ifndef HAZARD_H
#define HAZARD_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "cpu_time.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#ifndef __cplusplus
#include <stdatomic.h>
#endif
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#if __has_attribute(noipa)
#define NOINLINE __attribute__((noipa))
#else
#define NOINLINE __attribute__((noinline))
#endif

#define CHECK(condition, ...)                                                                                          \
	do {                                                                                                           \
		if (!(condition)) {                                                                                    \
			dprintf(STDERR_FILENO, __VA_ARGS__);                                                           \
			dprintf(STDERR_FILENO, " (line %d)\n", __LINE__);                                              \
			_exit(1);                                                                                      \
		}                                                                                                      \
	} while (0)

/* Hides a pointer from the optimiser, so that its allocation really happens. */
static inline void *opaque(void *p)
{
	__asm__ volatile("" : "+r"(p) : : "memory");
	return p;
}

/* True until the process has used this much CPU since the first call. One caller thread only. */
static inline int within(double cpu_seconds)
{
	static struct stint stint;
	if (stint.end == 0)
		stint = stint_of(CLOCK_PROCESS_CPUTIME_ID, cpu_seconds);
	return stint_lasts(&stint);
}

/* Pure computation: safe in a signal handler. */
static inline void spin(unsigned steps)
{
	for (uint64_t x = 1; steps > 0; steps--) {
		x = x * 6364136223846793005u + 1;
		__asm__ volatile("" : "+r"(x));
	}
}

static long churns; /* calls of churn() in this module of this process: the truth that a profile is held to */

/* A few microseconds of allocating, computing, checking and freeing. */
static inline void churn(void)
{
	char *blocks[6];
	__atomic_fetch_add(&churns, 1, __ATOMIC_RELAXED);
	for (int i = 0; i < 6; i++) {
		blocks[i] = (char *)opaque(malloc(24u << 2 * i));
		CHECK(blocks[i], "malloc failed");
		blocks[i][0] = blocks[i][(24u << 2 * i) - 1] = (char)i;
	}
	spin(4000);
	for (int i = 0; i < 6; i++) {
		opaque(blocks[i]);
		CHECK(blocks[i][0] == i && blocks[i][(24u << 2 * i) - 1] == i, "a heap block changed");
		free(blocks[i]);
	}
}

/* Churns for this much of the calling thread's CPU time. */
static inline void work(double cpu_seconds)
{
	FOR_CPU_SECONDS(cpu_seconds)
		churn();
}

static inline pthread_t start_thread(void *(*body)(void *), void *arg)
{
	pthread_t thread;
	int error = pthread_create(&thread, nullptr, body, arg);
	CHECK(error == 0, "pthread_create: %s", strerror(error));
	return thread;
}

static inline void expect_exit(pid_t child, int code)
{
	int status;
	CHECK(child > 0 && waitpid(child, &status, 0) == child, "no child to wait for: %m");
	CHECK(!WIFSIGNALED(status), "child killed by signal %d", WTERMSIG(status));
	CHECK(WEXITSTATUS(status) == code, "child exited with %d", WEXITSTATUS(status));
}

/* Writable memory with an inaccessible page at each end. */
static inline char *guarded_stack(size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);
	char *base = (char *)mmap(nullptr, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(base != MAP_FAILED, "mmap: %m");
	CHECK(mprotect(base + page, size, PROT_READ | PROT_WRITE) == 0, "mprotect: %m");
	return base + page;
}

/* The executable's path with a suffix: "" for itself, ".so" for its plugin. */
static inline char *own_path(const char *suffix)
{
	char *self = realpath("/proc/self/exe", nullptr), *path;
	CHECK(self && asprintf(&path, "%s%s", self, suffix) > 0, "cannot find the executable");
	free(self);
	return path;
}

static inline int ok(void)
{
	return dprintf(STDOUT_FILENO, "ok %ld\n", __atomic_load_n(&churns, __ATOMIC_RELAXED)) < 0;
}

#endif
