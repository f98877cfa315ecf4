/* The run as a whole: its processes, threads and totals. --process narrows all of it; --thread narrows the threads;
 * other filters do not touch it. Times are elapsed since the run began. */
#ifndef PROF_RUN_H
#define PROF_RUN_H

#include <stdint.h>

#include "base/vec.h"

enum ending {
	ENDING_RUNNING,
	ENDING_EXIT,   /* end_code is the status */
	ENDING_SIGNAL, /* end_code is the signal */
	ENDING_EXEC,
	ENDING_SANDBOX, /* it ran on, unrecorded */
	ENDING_UNKNOWN, /* killed, or crashed */
};

/* One process image: an exec begins a new one with the same pid. */
struct process {
	const char *program;	/* the last part of its first argument */
	const char *command;	/* quoted as for a shell */
	const char **arguments; /* ends with null */
	const char *host;
	uint32_t pid, parent_pid;
	uint32_t run; /* the processes of one run share a number */
	int32_t rank; /* -1 without MPI */
	enum ending ending;
	int end_code;
	const char *ending_text; /* "exited with status 0", "still running", ... */
	uint64_t start_ns, end_ns;
	uint64_t cpu_ns;  /* as the kernel counts it */
	uint64_t time_ns; /* its part of METRIC_TIME: without the profiler's own, and pauses */
	uint64_t bytes, allocations, peak, live, max_rss;
	uint32_t most_threads; /* alive at once */
	bool sampled;	       /* its allocation was, so `peak` and `live` are estimates */
};

/* The processes of one program. */
struct program {
	const char *name;
	uint32_t processes, running, failed;
	uint32_t first; /* index of a process */
	uint64_t time_ns, bytes, allocations;
	uint64_t peak, max_rss; /* the largest */
	bool sampled;		/* some process was */
};

/* Threads with one label: the same thread of each process that has it. */
struct thread {
	const char *name;
	const char *label; /* the name, then a number and the start routine where names are shared */
	uint32_t pid, tid; /* of the first */
	uint64_t count;
	uint64_t start_ns, end_ns;
	uint64_t cpu_ns, bytes, allocations, wait_ns;
};

/* A function of libc or MPI that waits or carries messages. */
struct call {
	const char *name;
	const char *kind; /* "mutex", "sleep", "MPI", ... */
	uint64_t waits, wait_ns;
	struct messages {
		uint64_t count, bytes, largest, time_ns;
	} sent, received;
};

static inline void messages_add(struct messages *sum, struct messages more)
{
	sum->count += more.count;
	sum->bytes += more.bytes;
	sum->largest = more.largest > sum->largest ? more.largest : sum->largest;
	sum->time_ns += more.time_ns;
}

/* They add up to the process's CPU and elapsed time. */
enum phase { PHASE_INIT, PHASE_MUT, PHASE_GC, PHASE_PROFILER, PHASE_CENSUS, PHASE_RETAINERS, PHASE_EXIT, PHASE_COUNT };

extern const char *const phase_names[PHASE_COUNT];

/* The resident set at the census where it was largest, summed over processes. The parts add up to `total`. */
struct rss_split {
	uint64_t time_ns; /* of the largest process's census */
	uint64_t total;	  /* 0 if it is not known */
	uint64_t heap, slack, mapped, files, profiler, rest;
};

struct run {
	VEC(struct process) processes;	 /* never empty; by file named, then by start */
	VEC(struct program) programs;	 /* by falling CPU time */
	VEC(struct thread) threads;	 /* in order of appearance; samples and ticks name them by index */
	VEC(struct thread) thread_names; /* the same summed by name, by falling CPU time */
	VEC(struct call) calls;		 /* by falling time */
	uint32_t main_process;		 /* the one to name in a title: the first, or what it became by exec */
	uint32_t ranks;			 /* how many runs or MPI ranks were merged */
	uint32_t repeats;		 /* how many runs, if all are of one command and without ranks; else 0 */
	double scatter; /* of their CPU times: the sum of the squared deviations, as shares of the mean */

	bool running;		       /* some process still runs */
	bool was_paused;	       /* some process, for some of the time */
	bool has_timeline;	       /* every process has one */
	bool has_waits, has_retainers; /* some process has them */
	uint64_t start_unix_ns, elapsed_ns;

	uint32_t rate_hz;   /* as asked */
	uint64_t tick_ns;   /* the mean CPU time of a tick, which gives the rate that we got; never 0 */
	uint64_t period_ns; /* the timer's, for headings: tick_ns without the odd late tick, in whole microseconds */
	uint64_t gc_ns;	    /* ticks inside the allocator */
	uint64_t unseen_ns; /* CPU time that no tick saw, which is charged to SYSTEM */

	uint64_t user_ns, system_ns, minor_faults, major_faults, voluntary_switches, involuntary_switches;
	struct {
		uint64_t cpu_ns, elapsed_ns;
	} phases[PHASE_COUNT];

	uint64_t bytes, allocations, failed_allocations, freed_bytes, freed_blocks;
	uint64_t peak;	       /* the sum of each process's own peak; they need not have coincided */
	uint64_t largest_peak; /* of one process */
	uint64_t peak_time_ns; /* of that process */
	uint64_t peak_slack;   /* with several threads, the true peak may differ by this much */
	uint64_t mapped_peak;
	uint64_t mean_residency; /* live bytes, averaged over time */
	uint64_t max_slop;	 /* the most that the allocator's rounding added */
	uint64_t max_rss;	 /* of one process */
	struct rss_split rss;
	uint64_t censuses, census_pauses, longest_census_ns; /* their time is phases[PHASE_CENSUS] */
	uint32_t deepest_stack;

	uint64_t threads_created, most_threads_alive; /* of processes that overlap, each one's most is added */
	double mean_threads_alive, mean_threads_running;
	double idle_share;   /* of elapsed time with no thread running, from 0 to 1 */
	double work_balance; /* 0 if one thread did all the work, 1 if all did the same */
};

static inline const struct process *run_main_process(const struct run *run)
{
	return &run->processes.items[run->main_process];
}

#endif
