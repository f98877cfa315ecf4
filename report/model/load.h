/* Loading: the stages that merge recordings into a profile, one recording at a time. See profile_load().
 * Nothing but the tables of struct loader, and the profile, outlives a recording. */
#ifndef PROF_LOAD_H
#define PROF_LOAD_H

#include "base/branches.h"
#include "model/internal.h"
#include "read/catalog.h"
#include "read/recording.h"

enum filter { FILTER_FOCUS, FILTER_IGNORE, FILTER_SUBSUME, FILTER_THREADS, FILTER_PROCESSES, FILTER_COUNT };

/* What a function means for the shape of a stack. */
enum role : uint8_t { ROLE_NONE, ROLE_ALLOCATOR, ROLE_NEW, ROLE_NEW_ARRAY, ROLE_DLOPEN, ROLE_EXIT, ROLE_TLS };

struct centre_facts {
	uint8_t filters; /* a bit for each of the first three that matches it or its module */
	enum role role;
	uint32_t allocating_calls; /* how many of its own instructions call the allocator */
	uint32_t frame;		   /* for when no place in it is known; NONE until needed */
};

/* An address: its function's frame, and then those inlined there. */
struct place {
	uint32_t first, count; /* in loader.place_frames */
	uint32_t centre;       /* of the first */
	bool allocates;
};

struct allocated {
	uint64_t sizes; /* a bit for each size class */
	double count;
};

struct loader {
	struct profile *profile;
	struct symbolizer *symbolizer;
	struct catalog catalog;
	uint64_t start_ns, end_ns;   /* of the processes that were selected */
	bool *matched[FILTER_COUNT]; /* by pattern */
	bool names_matter;	     /* a pattern matches a name that was settled only after loading */

	struct map modules, centres, threads, calls, holdings;
	struct branches stacks, samples, steps;
	struct interner frames, detail_keys;
	VEC(struct centre_facts) facts; /* by centre */
	VEC(struct map) module_places;	/* by module: address to place */
	VEC(struct place) places;
	VEC(uint32_t) place_frames;
	VEC(struct allocated) allocated; /* by stack, whatever the filters say */
	size_t column_size;

	struct spreads *spreads;
	double *sampled_found; /* by moment; until the end, history.scale has what they should add up to */
	uint64_t losses[RAW_LOSS_KINDS];
	uint32_t flags;	    /* enum raw_flag, of any process */
	uint32_t unmarked;  /* processes that were asked for retainers, and have none */
	uint32_t sandboxed; /* processes whose recording a seccomp filter ended */
	int full_errno;
	size_t bad_files;
	bool has_ranks, in_rank;      /* whether the recording at hand counts in the spreads */
	uint64_t ticks, tick_time_ns; /* not filtered */
	uint64_t largest_rss, busy_ns, thread_life_ns, busiest_thread_ns, threads_cpu_ns, working_threads;
	double heap_area; /* byte-nanoseconds */
};

/* Whether the next frames of a stack are machinery that is not shown. */
enum mode : uint8_t {
	MODE_UNSEEN, /* the node has not been followed yet */
	MODE_PLAIN,
	MODE_PROCESS_ENTRY, /* the next frame is _start; then MODE_LOADING */
	MODE_LOADING,	    /* in the loader, where the next module's code is a constructor */
	MODE_LINKING,	    /* in the loader for another reason: lazy binding, or destructors */
	MODE_EXIT_ENTRY,    /* the next frame is _start; then MODE_EXITING */
	MODE_EXITING,	    /* in libc, on the way to exit() */
	MODE_THREAD_ENTRY,  /* the next frames are clone and start_thread */
	MODE_THREAD_START,
};

/* Where a recorded node stands in the profile's stacks. */
struct cursor {
	uint32_t stack;
	uint32_t outside; /* the stack before the allocator's frames at the leaf end, or NONE if there are none */
	uint32_t place;	  /* the last one outside the allocator, or NONE */
	uint32_t started; /* main, or a thread's routine, whose frame is yet to come; or NONE */
	enum mode mode;
	uint8_t filters;
	enum role entry;   /* of the first of those frames */
	uint8_t inlined;   /* how many of the place's inlined frames end the stack */
	bool in_allocator; /* at or below any of its frames */
};

struct process_module {
	uint32_t module; /* ROOT until needed */
	const struct raw_module *raw;
};

struct idle {
	uint64_t from_ns, to_ns;
};

/* The recording that is being merged. */
struct merge {
	struct loader *loader;
	struct profile *profile;
	const struct source *source;
	struct recording recording;

	VEC(struct process_module) modules; /* by number */
	struct cursor *cursors;		    /* by node */
	VEC(uint32_t) path;
	uint32_t *threads;	      /* in run.threads; NONE for one that --thread leaves out */
	uint32_t *row_samples;	      /* NONE for a row that a filter leaves out */
	VEC(uint32_t) allocator_rows; /* those of ticks inside the allocator */
	VEC(struct idle) idle;	      /* each begins at a census that is a copy */
	bool ends_idle;		      /* so the last census was never taken, and its RSS is an earlier one's */
	struct map entries;	      /* regions.c */
	struct map details;	      /* raw_key.detail to sample.detail, plus one */

	bool sampled; /* some row is */
	uint64_t cpu_ns, time_ns, gc_ns, overhead_ns;
	uint64_t bytes, allocations, live, live_blocks, peak, peak_time_ns;
};

/* filters.c */
void filters_start(struct loader *loader);
uint8_t filters_of_centre(struct loader *loader, const struct centre *centre);
bool filters_keep(struct loader *loader, enum filter filter, const char *const *names, size_t count);
bool filters_keep_stack(const struct loader *loader, uint8_t filters);
void filters_finish(struct loader *loader);

/* centres.c */
void centres_start(struct loader *loader);
uint32_t centres_module(struct merge *merge, uint32_t number);
uint32_t centres_module_flags(const struct merge *merge, uint32_t number);
struct binary *centres_binary(struct merge *merge, uint64_t frame);
uint32_t centres_place(struct merge *merge, uint64_t frame);
uint32_t centres_built_in(struct loader *loader, enum centre_kind kind, uint32_t module); /* a module for CAF alone */
uint32_t centres_region(struct loader *loader, const char *name);
uint32_t centres_frame(struct loader *loader, uint32_t centre);
void centres_name_main(struct loader *loader, uint32_t centre);
const char *centres_public_name(const char *name); /* glibc's debug information has `__GI___strdup` for strdup */
void centres_finish(struct loader *loader);

/* regions.c */
void regions_note_entries(struct merge *merge);
uint32_t regions_frames_above(const struct merge *merge, uint64_t region, struct place place); /* at least one */

/* stacks.c */
struct cursor stacks_find(struct merge *merge, uint32_t node, enum raw_measure measure);
struct cursor stacks_built_in(struct loader *loader, enum centre_kind kind); /* MAIN, or directly under it */

/* samples.c */
void samples_of_rows(struct merge *merge);
uint32_t samples_built_in(struct loader *loader, enum centre_kind kind, enum raw_measure measure);
void samples_add(struct loader *loader, uint32_t sample, enum metric metric, uint64_t cost); /* NONE: left out */
void samples_add_variance(struct loader *loader, uint32_t sample, enum metric metric, double variance);
void samples_finish(struct loader *loader);

/* One for each kind of record, in the order in which they run. */
void threads_merge(struct merge *merge);
void ticks_merge(struct merge *merge);
void heap_merge(struct merge *merge);
void calls_merge(struct merge *merge);
void holders_merge(struct merge *merge);
void marks_merge(struct merge *merge);
void moments_merge(struct merge *merge);
void statistics_merge(struct merge *merge);
void rss_merge(struct merge *merge);
void processes_merge(struct merge *merge);

/* censuses.c: the recording at a time of the run. */
size_t censuses_until(const struct merge *merge, uint64_t run_ns);	 /* how many had been taken */
int64_t *censuses_live(const struct recording *recording, size_t taken); /* by row; the caller frees it */

/* Repeats each late census at the time when it fell due. See Note [Idle time]. */
void censuses_add_idle(struct merge *merge);
bool censuses_was_idle(const struct merge *merge, uint64_t run_ns);

/* Whether rows must be scaled to the live totals. If none is sampled, they are the better source. */
bool censuses_total_binds(const struct merge *merge, enum raw_measure measure);

/* rss.c */
uint64_t rss_largest(const struct recording *recording);

/* wrappers.c */
bool wrappers_is_standard(const struct function *function); /* of a language's own library */
void wrappers_observe(struct loader *loader, const struct cursor *end, const struct raw_row *row);

/* spread.c */
void spread_start(struct loader *loader);
void spread_add(struct loader *loader, uint32_t sample, uint64_t cost);
void spread_end_rank(struct loader *loader, uint32_t rank);
void spread_measure_repeats(struct run *run);

/* After the last recording. */
uint64_t threads_most_alive(const struct run *run);
void threads_finish(struct loader *loader);
void ticks_finish(struct loader *loader);
void calls_finish(struct loader *loader);
void marks_finish(struct loader *loader);
void moments_finish(struct loader *loader);
void statistics_finish(struct loader *loader);
void processes_finish(struct loader *loader);
void spread_finish(struct loader *loader);
void wrappers_fold(struct loader *loader);
void remarks_write(struct loader *loader);

#endif
