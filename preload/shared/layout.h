/* The profile's layout on disk: all that the library and the report tool agree on. See prof.raw(5).
 *
 * A file is a header and then chunks. A chunk holds records of one kind and one size. Records name each other by
 * `ref`, their file offset divided by 8; ref 0 is "none", and for a node it is the root. All is little-endian.
 *
 * Note [Extending the format]
 * A reader skips chunk kinds, measures and frame tags that it does not know, and takes the lesser of a record's
 * stated size and its own, with zeros for the rest. So new kinds, and new fields at a record's end, keep the version.
 *
 * Note [Reading a live file]
 * A record is complete before `used` covers it, a chunk before `end` covers it, and a record is published before
 * anything refers to it. A reader that takes `end`, then `used`, then the records, and takes the kinds that refer
 * before the kinds referred to, therefore finds every ref. Counters may move while it reads. */
#ifndef PROF_LAYOUT_H
#define PROF_LAYOUT_H

#include <stdint.h>

#define RAW_MAGIC "LIBPROF\n"
#define RAW_SUFFIX ".prof.raw"
#define RAW_CHILDREN_SUFFIX ".d" /* FILE.d/ has one profile for each other process image of the run */

enum {
	RAW_VERSION = 1,
	RAW_REF_UNIT = 8,
	RAW_WHOLE_DEPTH = 2000, /* stacks up to this depth are never cut */
	RAW_YOUNG_MS = 100,	/* a block is young for this long */
	RAW_MAIL_SLOTS = 16,
};

/* A frame is one word: tag, module number (from 1; 0 is code in no module) and a value. For code the value is an
 * address as the module's ELF file counts them, or the absolute address in no module. */
enum raw_tag {
	RAW_TAG_CALL,	/* an address inside the instruction: a return address less one, or an interrupted pc */
	RAW_TAG_MAIN,	/* what follows ran under main, whose address this is */
	RAW_TAG_THREAD, /* what follows ran in a thread started here, by this routine (0 if we did not see it start) */
	RAW_TAG_REGION, /* a prof_enter() region; the value is the ref of its name */
	RAW_TAG_NOTE,	/* the value is an enum raw_note */
};

/* Stacks under MAIN and a known THREAD begin at that function. The others begin at the process's or thread's entry. */
enum raw_note {
	RAW_NOTE_INIT = 1, /* what follows ran before main */
	RAW_NOTE_EXIT,	   /* what follows ran after main had returned */
	RAW_NOTE_CUT,	   /* outer frames are missing: the stack, or the chain of creating threads, was too deep */
};

enum { RAW_VALUE_BITS = 47, RAW_MODULE_BITS = 14, RAW_MAX_MODULES = (1 << RAW_MODULE_BITS) - 1 };

static inline uint64_t raw_frame(enum raw_tag tag, uint32_t module, uint64_t value)
{
	return ((uint64_t)tag << RAW_MODULE_BITS | module) << RAW_VALUE_BITS | (value & ((1ULL << RAW_VALUE_BITS) - 1));
}

static inline enum raw_tag raw_frame_tag(uint64_t frame)
{
	return (enum raw_tag)(frame >> (RAW_VALUE_BITS + RAW_MODULE_BITS));
}

static inline uint32_t raw_frame_module(uint64_t frame)
{
	return (frame >> RAW_VALUE_BITS) & RAW_MAX_MODULES;
}

static inline uint64_t raw_frame_value(uint64_t frame)
{
	return frame & ((1ULL << RAW_VALUE_BITS) - 1);
}

/* What the kernel says of the process. The counters run on across exec, and start at zero after fork. */
struct raw_usage {
	uint64_t time_ns; /* like every time in the file, elapsed since the header's start */
	uint64_t user_ns, system_ns;
	uint64_t minor_faults, major_faults;
	uint64_t voluntary_switches, involuntary_switches;
	uint64_t max_rss;
};

enum raw_flag {
	RAW_EXACT = 1 << 0,
	RAW_FORKED = 1 << 1,	 /* began at a fork, not at an exec */
	RAW_OWN_MALLOC = 1 << 2, /* another malloc precedes ours, so we see no allocation */
	RAW_PERF_TICKS = 1 << 3, /* ticks come from perf events, which see user time alone */
	RAW_TIMELINE = 1 << 4,
	RAW_WAITS = 1 << 5,
	RAW_RETAINERS = 1 << 6,	    /* asked for */
	RAW_MARKED = 1 << 7,	    /* the holder records are complete */
	RAW_WAS_PAUSED = 1 << 8,    /* allocation was not counted for part of the run */
	RAW_THREADED = 1 << 9,	    /* several threads ran, so `peak_slack` applies */
	RAW_PERF_REFUSED = 1 << 10, /* so some thread ticks at the kernel's rate, below rate_hz */
};

/* A process that still runs holds flock(LOCK_EX) on its file. Unlocked and RAW_END_UNKNOWN means killed or crashed. */
enum raw_end {
	RAW_END_UNKNOWN,
	RAW_END_EXIT, /* end_code is the status */
	RAW_END_EXEC,
	RAW_END_SIGNAL,	     /* end_code is the signal; written by whoever saw it happen */
	RAW_END_SANDBOX,     /* recording stopped for a seccomp filter, and the process ran on */
	RAW_END_UNSEEN_EXIT, /* an exit that bypassed libc, as Go's does; written by the parent, with the status */
};

enum raw_loss {
	RAW_LOSS_STACKS,      /* costs charged to a caller, or to the root, because the file could not grow */
	RAW_LOSS_BLOCKS,      /* allocations whose free we could not follow, for want of memory */
	RAW_LOSS_TIMERS,      /* threads that got no CPU timer */
	RAW_LOSS_THREADS,     /* threads that could not be recorded at all */
	RAW_LOSS_CENSUSES,    /* censuses, history records and marks that found no room */
	RAW_LOSS_SHORT_WALKS, /* stacks that end early, because the unwinder was busy during a tick */
	RAW_LOSS_WAITS,	      /* waits and messages of a signal handler that had interrupted the profiler */
	RAW_LOSS_FILTERS, /* seccomp filters under which this process went on being recorded, but no later program */
	RAW_LOSS_KINDS = 12,
};

/* Allocation is counted while either is on. The live heap and its peak are followed all the time. */
enum raw_switch { RAW_TICKS_OFF = 1 << 0, RAW_CENSUS_OFF = 1 << 1 };

struct raw_mark {
	uint64_t time_ns;
	char label[56]; /* ends in a zero */
};

/* The words that `prof-report --control` writes. */
struct raw_control {
	uint32_t switches;	  /* enum raw_switch; prof.h sets them too */
	uint32_t census_requests; /* add one to ask for a census */
	uint32_t mail_sent;	  /* fill mail[mail_sent % RAW_MAIL_SLOTS], then add one */
	uint32_t mail_taken;	  /* the library has copied this many into mark chunks */
	struct raw_mark mail[RAW_MAIL_SLOTS];
};

/* A level that rises and falls. `now` and `peak` do not rest on samples: see Note [Estimates and totals]. */
struct raw_gauge {
	int64_t now; /* as of the last time that a thread reported; rows that are not sampled may be newer */
	int64_t peak;
	uint64_t peak_time_ns;
	uint32_t peak_epoch; /* see Note [History and peak] */
	uint32_t unused;
};

struct raw_header {
	char magic[8];
	uint32_t version;
	uint32_t header_size; /* the first chunk starts here */
	uint64_t end;	      /* the last chunk ends here; the file may be longer */
	uint64_t run_id;      /* the same in every file of one run; ignore files in FILE.d/ that have another */
	uint64_t start_unix_ns;
	uint64_t start_monotonic_ns; /* CLOCK_MONOTONIC */
	uint32_t pid, parent_pid;
	int32_t rank;	  /* MPI rank, or -1 */
	uint32_t machine; /* ELF e_machine */
	uint32_t flags;	  /* enum raw_flag */
	uint32_t end_kind, end_code;
	uint32_t command;      /* ref of a string: the arguments, each ending in a zero */
	uint32_t directory;    /* ref of a string: where the process started */
	uint32_t rate_hz;      /* as asked; ticks over their time gives the rate that we got */
	uint32_t full_errno;   /* why the file could not grow, or 0 */
	uint32_t census_count; /* censuses are numbered from 1 */
	char host[64];
	uint64_t losses[RAW_LOSS_KINDS];

	/* All zero until that point is reached. `latest` is refreshed at each census and at the end. */
	struct raw_usage at_start, at_main, at_exit, latest;
	uint64_t own_rss; /* the profiler's own memory, this file included */

	struct raw_gauge heap, mapped;
	uint64_t peak_slack; /* the true heap peak may differ from heap.peak by this much, sampling apart */

	/* Time in the profiler outside ticks' view. */
	uint64_t census_ns, longest_census_ns, census_pauses, retainers_ns;

	uint32_t threads_created; /* the first one included */
	uint32_t threads_alive, most_threads_alive;
	uint32_t census_due_ms;	     /* see Note [Idle time] */
	uint64_t threads_changed_ns; /* when threads_alive last changed */
	uint64_t thread_life_ns;     /* the integral of threads_alive up to then */
	uint64_t busy_ns;	     /* elapsed time during which some thread was seen running, at tick resolution */

	uint64_t timeline_seen; /* ticks offered to the timeline, which keeps a uniform sample of them */

	struct raw_control control;
};

enum raw_chunk_kind {
	RAW_PADDING,
	RAW_STRING, /* one record of `used` bytes, with a final zero; any bytes */
	RAW_MODULE, /* one record */
	RAW_THREAD,
	RAW_NODE,
	RAW_ROW,
	RAW_HISTORY,
	RAW_CENSUS,
	RAW_MARK,
	RAW_TICK,
	RAW_HOLDER,
};

struct raw_chunk {
	uint32_t kind;
	uint32_t record_size; /* a multiple of 8; 1 for a string */
	uint32_t capacity;    /* bytes up to the next chunk; a multiple of 8 */
	uint32_t used;	      /* bytes of whole records */
};

enum raw_module_flag {
	RAW_EXECUTABLE = 1 << 0,
	RAW_LOADER = 1 << 1,
	RAW_LIBC = 1 << 2,
	RAW_ALLOCATOR = 1 << 3, /* defines the malloc that we forward to; may be libc */
};

/* The library's own frames are never recorded. */
struct raw_module {
	uint32_t number; /* as frames name it */
	uint32_t flags;
	uint32_t path;	/* ref of a string: absolute, except for the vdso */
	uint32_t image; /* ref of a string that holds the whole ELF image (the vdso), or 0 */
	uint64_t load_bias;
	uint64_t file_size, file_mtime_ns; /* to recognise a file that has no build id; else 0 */
	uint32_t build_id_size;
	uint8_t build_id[36];
};

/* One thread or, once a process has had many, threads of one name that ran one after another. */
struct raw_thread {
	char name[16];
	uint32_t tid;	  /* of the first */
	uint32_t threads; /* how many it stands for */
	uint32_t node;	  /* where the first one's stacks hang; 0 for the main thread */
	uint32_t deepest_stack;
	uint64_t start_ns, end_ns;			 /* end_ns is 0 while it runs */
	uint64_t cpu_ns;				 /* by the thread's own clock, at its last tick or its end */
	uint64_t paused_ns;				 /* CPU time while ticks were off */
	uint64_t overhead_ns;				 /* ticks that fell in the profiler; they have no row */
	uint64_t bytes, allocations, failed_allocations; /* exact */
};

/* Two nodes may have the same parent and frame. A parent need not come earlier in the file. */
struct raw_node {
	uint64_t frame;
	uint32_t parent;
	uint32_t links[5]; /* the library's own */
};

enum raw_measure {
	RAW_TIME,     /* amount: ns, as period times expiries; count: ticks delivered */
	RAW_HEAP,     /* amount: bytes asked for; count: allocations; detail: ref of a vtable node, or 0 */
	RAW_MAPPED,   /* as RAW_HEAP, for the program's own anonymous mappings */
	RAW_ENTRIES,  /* count: entries into the region that is the node */
	RAW_WAIT,     /* amount: ns blocked; count: calls; detail: ref of the call's name */
	RAW_SENT,     /* amount: bytes; count: messages; detail: ref of the call's name */
	RAW_RECEIVED, /* likewise */
};

/* `kind` in a RAW_HEAP row. Where C++ is loaded late or linked statically, new shows only as a frame above malloc. */
enum raw_entry {
	RAW_MALLOC,
	RAW_CALLOC,
	RAW_REALLOC,
	RAW_REALLOC_STEP, /* a realloc that grew its block by less than an eighth */
	RAW_ALIGNED,
	RAW_NEW,
	RAW_NEW_ARRAY,
	RAW_FIRST_REALLOC = RAW_REALLOC | 1 << 8, /* of a null pointer; a row has only the low byte */
};

/* `kind` in RAW_WAIT, RAW_SENT and RAW_RECEIVED rows. */
enum raw_wait {
	RAW_WAIT_MUTEX,
	RAW_WAIT_RWLOCK,
	RAW_WAIT_CONDITION,
	RAW_WAIT_SEMAPHORE,
	RAW_WAIT_JOIN,
	RAW_WAIT_SLEEP,
	RAW_WAIT_POLL,
	RAW_WAIT_READ,
	RAW_WAIT_WRITE,
	RAW_WAIT_CHILD,
	RAW_WAIT_MPI,
	RAW_WAIT_FUTEX,
};

enum raw_row_flag {
	RAW_SAMPLED = 1 << 0, /* the counters are estimates */
	RAW_OLD = 1 << 1,     /* blocks that have outlived RAW_YOUNG_MS */
};

struct raw_key {
	uint32_t node;
	uint32_t thread; /* for a block, the thread that allocated it */
	uint32_t detail; /* a vtable node has no parent, and the object's vtable pointer as its frame */
	uint8_t measure;
	uint8_t kind;
	uint8_t size_class; /* sizes over 2^(n-1), up to 2^n; 0 and 1 are class 0 */
	uint8_t flags;
};

/* Note [Estimates and totals]
 * Rows are summed: several may have one key, because a thread writes only rows of its own, so `live` can be negative
 * in one of them. A block is counted (amount, count) once, young and untyped; only its live bytes move to typed and
 * old rows. Sampled rows are unbiased but noisy, while the totals in threads, censuses and gauges are not. A reader
 * scales the sampled rows so that all rows add up to the total, and gives the root what no row accounts for.
 *
 * Note [History and peak]
 * Nobody scans the rows. A row that is about to change saves what the latest peak or census would have seen:
 * - At the peak it held `at_peak` if its peak_epoch equals its gauge's, and otherwise `live`.
 * - It has held `live` since census number `census + 1`. For earlier ones, take its last history record whose
 *   `census` is not later; without one it held nothing. */
struct raw_row {
	struct raw_key key;
	uint64_t amount;
	uint64_t count;
	union {
		struct {
			int64_t live;
			int64_t at_peak;
			uint32_t peak_epoch;
			uint32_t census;
			uint64_t died;		  /* bytes freed, young or old as the key says; no temporaries */
			uint64_t temporary_bytes; /* freed before their thread allocated again */
			uint64_t temporary_count;
			uint32_t live_count; /* sum these modulo 2^32, then read the sum as signed */
			float variance;	     /* an upper bound for that of `amount`, in bytes squared */
		};
		struct {
			uint64_t largest; /* of a message */
			uint64_t transfer_ns;
		};
		uint64_t waiting_since_ns; /* of a wait that has begun and is not in `amount` yet, or 0 */
	};
	uint32_t own[2]; /* the library's own */
};

/* One row's records are in the order of their census. */
struct raw_history {
	uint32_t row;
	uint32_t census;
	int64_t live;
};

/* Note [Idle time]
 * Only a tick, or a change to a row, can set off a census, and it is taken before that change. So a late census shows
 * what has held since it fell due, as the rows do now if one is overdue. That time is modulo 2^32 ms; 0 is unknown. */
struct raw_census {
	uint32_t number;
	uint32_t threads_alive;
	struct raw_usage usage;
	uint64_t heap;	      /* live bytes, as asked for */
	uint64_t heap_usable; /* the same blocks as the allocator rounds them */
	uint64_t mapped;
	uint64_t bytes, allocations;
	uint64_t rss, file_rss; /* 0 where /proc cannot be read; file_rss leaves out this file */
	uint64_t own_rss;
	uint32_t due_ms, unused;
};

/* One tick of the timeline, in no order. */
struct raw_tick {
	uint64_t time_ns;
	uint32_t row;
	uint32_t weight_us;
};

enum raw_root {
	RAW_ROOT_NONE,
	RAW_ROOT_GLOBAL,    /* `frame` is the address of the word that holds the pointer */
	RAW_ROOT_TLS,	    /* `thread`; `frame` is the module and the offset in its TLS block, or 0 if not known */
	RAW_ROOT_STACK,	    /* `thread`'s stack or registers; `thread` is 0 if not known */
	RAW_ROOT_MAPPING,   /* memory that the program mapped; `row` is its RAW_MAPPED row, or 0 */
	RAW_ROOT_LOST,	    /* nothing: the blocks below are leaked */
	RAW_ROOT_ARGUMENTS, /* the arrays of arguments and environment that the process started with */
	RAW_ROOT_LOADER,    /* nothing that we can see, but the dynamic loader allocated them */
	RAW_ROOT_INHERITED, /* memory that a forked child began with */
};

/* Who holds the heap at exit: a forest with roots on top and, below, blocks grouped by row and by what points to
 * them. Each live block is in exactly one record, so a subtree's sum is what its top retains. Parents come first. */
struct raw_holder {
	uint32_t parent;
	uint32_t root; /* enum raw_root; RAW_ROOT_NONE unless parent is 0 */
	uint32_t row;
	uint32_t thread;
	uint64_t frame;
	uint64_t bytes, count;
};

#endif
