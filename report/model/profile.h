/* The profile: all files merged, named, scaled and filtered. Writers only read it, and derive what they show through
 * tree.h, flat.h, bands.h, history.h, retainers.h and compare.h.
 *
 *	sample -> stack -> frame -> centre -> module
 *
 * Records name each other by index, and NONE is no index. Every string is clean (see base/clean.h), is never null
 * unless its comment says so, and lives as long as the profile. */
#ifndef PROF_PROFILE_H
#define PROF_PROFILE_H

#include "base/error.h"
#include "base/intern.h"
#include "model/query.h"
#include "model/run.h"
#include "symbols/symbols.h"

enum { ROOT = 0 }; /* the index of MAIN as a stack, a frame, a centre, a module and a tree node */

struct module {
	const char *name;
	const char *path;     /* empty for a built-in one */
	const char *build_id; /* in hexadecimal; may be empty */
	bool executable;
	struct binary *binary; /* null for a built-in one */
};

enum centre_kind {
	CENTRE_FUNCTION,
	CENTRE_REGION, /* named through prof_enter() */
	CENTRE_MAIN,
	CENTRE_CAF, /* one for each module's constructors */
	CENTRE_GC,
	CENTRE_SYSTEM,
	CENTRE_OVERHEAD,
	CENTRE_CUT, /* stands for the missing outer frames of a very deep stack */
};

/* A function's inherited cost, in the query's metric, over the ranks or runs that were merged. */
struct spread {
	uint64_t least, mean, greatest;
	uint32_t greatest_rank; /* the MPI rank, or else the file's place on the command line, from 0 */
};

struct centre {
	const char *name, *full_name, *mangled;
	const char *file; /* null if it is not known */
	uint32_t line;
	uint32_t module;
	enum centre_kind kind;
	bool unnamed; /* its name is module+0xstart */
	bool starts_thread;
	bool standard;			 /* of a language's own library; known only if wrappers are folded */
	bool wrapper;			 /* an allocator wrapper that has been folded; see sample.site */
	struct spread spread;		 /* if run.ranks > 1 */
	const struct function *function; /* null for a built-in centre or a region */
};

/* A place in a centre: where the cost arose, or the call of the next frame. */
struct frame {
	uint32_t centre;
	uint32_t line;
	const char *file; /* null if it is not known; equal names are equal pointers */
	bool inlined;	  /* into the frame before it */
};

/* True stacks, with inlined functions and with recursion as it happened. A parent comes before its children.
 * Some have no cost, even below them. */
struct stack {
	uint32_t parent; /* NONE for ROOT */
	uint32_t frame;
};

/* What costs are summed by. The costs themselves are columns of the profile. */
struct sample {
	uint32_t stack;
	uint32_t site;			   /* `stack`, or its nearest caller that is no wrapper */
	uint32_t thread;		   /* in run.threads; NONE for costs that no thread accounts for */
	uint32_t detail;		   /* in `strings`: a block's class, or the call that waited or sent; or NONE */
	uint8_t measure, kind, size_class; /* as in struct raw_key; size_class is SIZE_UNKNOWN for the root's rest */
	bool old;
};

enum { SIZE_UNKNOWN = 255 };

/* The counters of all processes at one census. Those that only rise count from the start of the run. */
struct moment {
	uint64_t time_ns;
	uint64_t heap, slop, mapped, rss; /* not filtered; slop is what the allocator's rounding adds to the heap */
	uint64_t cpu_ns, bytes, allocations, faults, switches, threads;
};

struct mark {
	uint64_t time_ns;
	const char *label;
};

struct tick {
	uint64_t time_ns, weight_ns;
	uint32_t stack, thread;
};

struct profile {
	struct query query;
	struct run run;

	VEC(struct module) modules;
	VEC(struct centre) centres;
	VEC(struct frame) frames;
	VEC(struct stack) stacks;
	VEC(struct sample) samples;
	uint64_t *cost[METRIC_COUNT]; /* cost[metric][sample] */

	uint64_t total[METRIC_COUNT];	 /* of the samples; OVERHEAD_of is in them with query.all, but never in here */
	uint64_t left_out[METRIC_COUNT]; /* by --focus, --ignore and --thread */
	bool estimated[METRIC_COUNT];	 /* whether its division among stacks rests on samples */
	uint64_t live_from_ns, live_ns;	 /* the censuses that METRIC_LIVE really comes from */

	VEC(struct moment) moments; /* in order, and never empty with query.with_history; else empty */
	size_t peak_moment;	    /* the true peak, for one process; else the moment with the largest heap */
	VEC(struct mark) marks;	    /* in order */
	VEC(struct tick) ticks;	    /* in order */

	/* Sentences. Warnings say what is missing or unsound, and every format shows them, on stderr if nowhere else.
	 * Notes help to read a report for people: how to get symbols, what the peak of several processes means. */
	VEC(const char *) warnings, notes;

	/* The model's own. */
	struct interner strings;
	float *variance[METRIC_CHOICES]; /* by sample; null for an exact metric */
	double run_variance[METRIC_CHOICES];
	double run_sampled[METRIC_CHOICES]; /* how much of the heap's metrics comes from samples */
	struct history *history;
	VEC(struct holding) holdings;
	uint32_t recorded; /* METRIC_BITs of the columns that have been allocated */
	uint64_t *zeros;   /* the column of every other metric */
	uint64_t never_died_blocks;
	bool own_malloc, asked_for_retainers;
	struct arena arena;
};

/* Reads the files, each with its FILE.d/. The symbolizer and the query's patterns must outlive the profile; one
 * symbolizer may serve many profiles. Returns null if a file that was named cannot be used. */
struct profile *profile_load(const char *const *paths, size_t path_count, const struct query *query,
			     struct symbolizer *symbolizer, struct error *err);
void profile_destroy(struct profile *profile);

/* Why a metric or a breakdown has nothing to show ("... record with --waits"), or null if it was recorded. */
const char *profile_lacks(const struct profile *profile, enum metric metric, enum by by);

/* Half the width of the 95% interval of a cost that is `share` (0 to 1) of the metric's total; 0 if that is exact. */
uint64_t profile_typical_error(const struct profile *profile, enum metric metric, double share);

/* Whether even the metric's total is an estimate, so that a cost with no sampling error is one too. While allocation
 * is sampled, the heap is measured in the allocator's own sizes, less an estimate of its rounding. And what a filter
 * keeps is only a sampled share. */
bool profile_estimates_total(const struct profile *profile, enum metric metric);

/* Whether a pattern, as in struct query, names this centre itself. */
bool centre_matches(const struct centre *centre, const char *pattern);

/* The shortest name of a centre that has this text in it, in any letter case; or null. */
const char *profile_resembling(const struct profile *profile, const char *pattern);

/* By stack: its outermost frame in one of the marked centres, as a stack, or NONE. The caller frees it. */
uint32_t *stacks_outermost(const struct profile *profile, const bool *centres);

/* `file.c:20`, or null without a file; for the caller to free. */
char *source_label(const char *file, uint32_t line);

/* malloc, operator new and their like, which only stacks of time pass through. */
bool centre_name_is_allocator(const char *name);

static inline const struct frame *stack_frame(const struct profile *profile, uint32_t stack)
{
	return &profile->frames.items[profile->stacks.items[stack].frame];
}

static inline const struct centre *stack_centre(const struct profile *profile, uint32_t stack)
{
	return &profile->centres.items[stack_frame(profile, stack)->centre];
}

static inline const struct module *centre_module(const struct profile *profile, const struct centre *centre)
{
	return &profile->modules.items[centre->module];
}

#endif
