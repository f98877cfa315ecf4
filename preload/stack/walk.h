/* Turns a thread's current stack into a node of the tree. Each thread has its own walker.
 * Context: anywhere, but never twice at once on one thread. */
#ifndef PROF_WALK_H
#define PROF_WALK_H

#include "stack/rules.h"
#include "stack/tree.h"

enum {
	WALK_DEPTH = 2112,	      /* frames kept; past RAW_WHOLE_DEPTH, so that a cut stack can be reused too */
	WALK_CHECKS = 3 * WALK_DEPTH, /* stack words that decide them */
	WALK_REGIONS = 255,
	WALK_WORK_STACK = 128 << 10,
};

struct walk_frame {
	struct position at;
	union {
		struct { /* once it is part of the kept stack */
			uint32_t node;
			uint16_t checks; /* those of this frame and all outer ones */
			uint8_t regions; /* how many lie outside it */
			bool needs_fp;	 /* it, or an outer frame, is unwound from the fp that it has now */
		};
		struct rule rule; /* while it is new */
	};
};

/* A word that a walk read. */
struct walk_check {
	const uintptr_t *address;
	uintptr_t word;
};

struct walk_region {
	uintptr_t sp;
	uint64_t frame;
};

/* Only as much of this is touched as the stacks are deep. */
struct walk_lists {
	struct walk_frame kept[WALK_DEPTH + 1], fresh[WALK_DEPTH + 1];
	struct walk_check checks[WALK_CHECKS], fresh_checks[WALK_CHECKS];
	struct walk_region regions[WALK_REGIONS];
	uint16_t fresh_ends[WALK_DEPTH];
};

struct walker {
	struct series nodes;
	uint32_t base; /* the node that this thread's stacks hang under */
	uint32_t depth, deepest;
	uint32_t generation;
	uint32_t region_count;
	bool cut;
	uintptr_t stack_start, stack_end; /* memory known to be readable; may be empty */
	char *work_stack;		  /* WALK_WORK_STACK bytes, for libunwind and for ticks */
	uint64_t frames_walked, rules_learned;

	/* The previous stack, outermost first from index 1. Index 0 stands for the base. */
	struct walk_frame *kept;
	struct walk_check *checks;
	/* The frames that the current walk has found, innermost first. */
	struct walk_frame *fresh;
	struct walk_check *fresh_checks;
	uint16_t *fresh_ends; /* where each frame's checks end */
	struct walk_region *regions;
};

void walker_init(struct walker *walker, struct walk_lists *lists, char *work_stack);

void walker_set_base(struct walker *walker, uint32_t base);

/* `interrupted` holds all registers in a tick; elsewhere it is NULL and `from` is a caller of this function. */
uint32_t walker_walk(struct walker *walker, const struct position *from, const struct registers *interrupted);

/* Until it is left, a region lies between the frame at `from` and all that it calls. Gives the region's node. */
uint32_t walker_enter_region(struct walker *walker, const struct position *from, uint64_t frame);
void walker_leave_region(struct walker *walker);

/* Runs function(argument) on the work stack. Signals must be blocked. */
void walker_on_work_stack(struct walker *walker, void (*function)(void *), void *argument);

#endif
