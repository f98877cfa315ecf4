/* Turns a thread's current stack into a node of the tree. Each thread has its own walker.
 * Context: anywhere, but never twice at once on one thread. */
#ifndef PROF_WALK_H
#define PROF_WALK_H

#include "stack/rules.h"
#include "stack/tree.h"

enum {
	WALK_DEPTH = 2112, /* frames kept; past RAW_WHOLE_DEPTH, so that a cut stack can be reused too */
	WALK_CHECKS = 3 * WALK_DEPTH,
	WALK_GROUP = 4, /* checks are made so many at a time */
	WALK_REGIONS = 255,
	WALK_STEP_BITS = 7,
	WALK_WORK_STACK = 128 << 10,
};

/* A word that a walk read. */
struct walk_check {
	const uintptr_t *address;
	uintptr_t word;
};

/* A frame that the current walk has found. */
struct fresh_frame {
	struct position at;
	struct rule rule;
};

/* A frame of the previous stack. */
struct kept_frame {
	struct position at;
	uint32_t node;
	uint16_t checks; /* where the words that it and the outer frames depend on end */
	uint8_t regions; /* how many lie outside it */
	bool needs_fp;	 /* it, or an outer frame, is unwound from the fp that it has now */
};

struct walk_region {
	uintptr_t sp;
	uint64_t frame;
	uint32_t entered_at, depth; /* the node, and a bound on the frames, of the stack that entered it */
};

/* A recent step down the tree. */
struct walk_step {
	uintptr_t pc;
	uint32_t parent, node;
};

/* Only as much of the lists is touched as the stacks are deep. */
struct walker {
	struct series nodes;
	uint32_t base; /* the node that this thread's stacks hang under */
	uint32_t depth, deepest;
	uint32_t joined_depth; /* how many frames the last walk took from the one before */
	uint32_t generation;
	uint32_t region_count;
	bool cut, has_steps;
	uintptr_t stack_start, stack_end; /* memory known to be readable; may be empty */
	char *work_stack;		  /* WALK_WORK_STACK bytes, for libunwind and for ticks */
	uint64_t frames_walked, rules_learned;
	struct walk_lists *lists;
};

struct walk_lists {
	struct walk_step steps[1 << WALK_STEP_BITS];
	struct kept_frame kept[WALK_DEPTH + 1];	    /* outermost first, from index 1; index 0 stands for the base */
	struct fresh_frame fresh[WALK_DEPTH + 1];   /* innermost first */
	struct walk_check checks[WALK_CHECKS];	    /* outermost first, after a group that always holds */
	struct walk_check rare_checks[WALK_CHECKS]; /* read by the fresh frames that follow no simple rule */
	struct walk_region regions[WALK_REGIONS];
};

void walker_init(struct walker *walker, struct walk_lists *lists, char *work_stack);

void walker_set_base(struct walker *walker, uint32_t base);

/* After a walk that failed to add a node, which the next walks would otherwise leave out too. */
static inline void walker_forget(struct walker *walker)
{
	walker->generation = UINT32_MAX;
	walker->depth = 0;
}

/* `interrupted` holds all registers in a tick; elsewhere it is null and `from` is a caller of this function. */
uint32_t walker_walk(struct walker *walker, const struct position *from, const struct registers *interrupted);

/* Until it is left, a region lies below the frame at `from` or, once that has returned, below the innermost of its
 * callers that has not. Gives the region's node. */
uint32_t walker_enter_region(struct walker *walker, const struct position *from, uint64_t frame);
void walker_leave_region(struct walker *walker);

/* Runs function(argument) on the work stack. Signals must be blocked. */
void walker_on_work_stack(struct walker *walker, void (*function)(void *), void *argument);

#endif
