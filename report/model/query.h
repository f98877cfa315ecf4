/* What the user asks of a profile. All zeros is the default. Filters act once, while the profile is loaded. */
#ifndef PROF_QUERY_H
#define PROF_QUERY_H

#include <stddef.h>
#include <stdint.h>

/* Every cost is a whole number of nanoseconds, bytes or events. */
enum metric {
	METRIC_TIME,
	METRIC_BYTES,
	METRIC_ALLOCS,
	METRIC_LIVE, /* at the end, or at query.to_ns; with query.from_ns, what each stack has gained since then */
	METRIC_PEAK, /* live at the peak; for several processes, each at its own */
	METRIC_MAPPED,
	METRIC_LOST,
	METRIC_WAIT,
	METRIC_SENT,
	METRIC_RECEIVED,
	METRIC_CHOICES, /* --metric takes those above; those below are further columns */

	METRIC_TICKS = METRIC_CHOICES,
	METRIC_LIVE_BLOCKS, /* those of METRIC_LIVE; before the end, judged by their stack's mean block size */
	METRIC_LOST_BLOCKS,
	METRIC_ENTRIES, /* into a prof_enter() region; a total over a subtree counts the inner entries too */
	METRIC_WAIT_CALLS,
	METRIC_SENT_MESSAGES,
	METRIC_RECEIVED_MESSAGES,
	METRIC_FLAT_COUNT, /* flat tables have only those above */

	METRIC_TEMPORARY = METRIC_FLAT_COUNT, /* the age table: these four divide METRIC_BYTES */
	METRIC_DIED_YOUNG,
	METRIC_DIED_OLD,
	METRIC_NEVER_DIED,
	METRIC_TEMPORARY_ALLOCS,
	METRIC_SMALL_REALLOCS, /* reallocs that grew their block by less than an eighth */
	METRIC_COUNT,
};

#define METRIC_BIT(metric) (1U << (metric))

enum unit { UNIT_NS, UNIT_BYTES, UNIT_COUNT };

struct metric_spec {
	const char *name; /* as --metric takes it */
	enum unit unit;
	bool of_allocation; /* its own cost in flat tables goes to the caller of any allocator wrappers */
	const char *help;
};

extern const struct metric_spec metric_specs[METRIC_COUNT];

enum { FATE_COUNT = METRIC_NEVER_DIED - METRIC_TEMPORARY + 1 };

extern const char *const fate_names[FATE_COUNT]; /* from METRIC_TEMPORARY on */

enum by { BY_STACK, BY_SITE, BY_MODULE, BY_TYPE, BY_SIZE, BY_KIND, BY_THREAD, BY_AGE, BY_RETAINER, BY_COUNT };

extern const char *const by_names[BY_COUNT]; /* as --by takes them */

/* Alternatives. Each is a whole name or a shell pattern. One that matches nothing gives a warning. */
struct patterns {
	const char *const *items;
	size_t count;
};

struct query {
	enum metric metric; /* orders the tables and trees */
	enum by by;

	/* A function by its shown, plain, full or mangled name, or a module by its name (`libc` finds libc.so.6). */
	struct patterns focus;	 /* keep only the stacks that pass through one */
	struct patterns ignore;	 /* leave out the stacks that pass through one */
	struct patterns subsume; /* take its frames out of every stack, so that their cost goes to the caller */

	struct patterns threads;   /* name, label, start routine or id */
	struct patterns processes; /* program name, pid, or `rank3` */

	/* Elapsed time since the run began; `--at` is `to` alone. They cut METRIC_LIVE, METRIC_MAPPED and the history,
	 * and METRIC_TIME too if every process kept a timeline. */
	bool has_from, has_to;
	uint64_t from_ns, to_ns;

	bool keep_recursion; /* TREE_CALLS does not fold recursion */
	bool keep_wrappers;  /* allocator wrappers keep their own cost */
	bool cut_wrappers;   /* those that are folded leave the stacks too */
	bool all;	     /* add the centres GC, as the leaf of each tick in the allocator, and OVERHEAD_of */

	/* Parts that take time and memory, and are left out unless a writer needs them. */
	bool with_history;  /* profile.history, for history.h */
	bool with_timeline; /* profile.ticks */
};

static inline bool query_cuts(const struct query *query)
{
	return query->has_from || query->has_to;
}

static inline bool query_covers(const struct query *query, uint64_t time_ns)
{
	return (!query->has_from || time_ns >= query->from_ns) && (!query->has_to || time_ns <= query->to_ns);
}

/* The metric that the history follows. */
static inline enum metric query_level(const struct query *query)
{
	return query->metric == METRIC_MAPPED ? METRIC_MAPPED : METRIC_LIVE;
}

#endif
