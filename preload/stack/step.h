/* One step of a walk, from a frame to its caller, reading nothing that cannot be read.
 * Context: as stack/walk.h, whose private part this is. */
#ifndef PROF_STEP_H
#define PROF_STEP_H

#include "stack/walk.h"

enum step { STEP_MADE, STEP_AT_END, STEP_FAILED };

struct walk {
	struct stack_reader reader;
	struct walker *walker;
	const struct registers *interrupted;
	uint32_t rare_checks;
	bool signals_blocked;
	bool repeatable; /* the checks tell all that decided it */

	/* Set only by careful steps. */
	bool stepped;
	struct position at;
	struct rule rule;
	uintptr_t readable_page;
	uint64_t saved_signals;
	struct registers origin;
};

static inline void step_begin(struct walk *walk, struct walker *walker, const struct registers *interrupted)
{
	walk->walker = walker;
	walk->interrupted = interrupted;
	walk->rare_checks = 0;
	walk->signals_blocked = false;
	walk->repeatable = true;
	walk->readable_page = 0;
}

static inline void step_end(const struct walk *walk)
{
	if (UNLIKELY(walk->signals_blocked))
		sys_restore_signals(walk->saved_signals);
}

static inline bool step_on_known_stack(const struct walker *walker, uintptr_t address)
{
	return address - walker->stack_start < walker->stack_end - walker->stack_start;
}

static inline uintptr_t step_known_end(const struct walker *walker, uintptr_t sp)
{
	return step_on_known_stack(walker, sp) ? walker->stack_end : 0;
}

/* Memory from `sp` up to this can be read without asking. */
static inline uintptr_t step_readable_end(const struct walk *walk, uintptr_t sp)
{
	if (LIKELY(step_on_known_stack(walk->walker, sp)))
		return walk->walker->stack_end;
	return sp / ARCH_PAGE == walk->readable_page ? (walk->readable_page + 1) * ARCH_PAGE : 0;
}

static inline struct position step_simply(struct position at, uintptr_t caller_sp, int fp_slot)
{
	uintptr_t saved_fp = ((const uintptr_t *)caller_sp)[fp_slot ?: -1];

	return (struct position){ *(const uintptr_t *)(caller_sp + ARCH_RETURN_SLOT) - 1, caller_sp,
				  fp_slot ? saved_fp : at.fp };
}

/* Learns the frame's rule if need be, and leaves its caller in walk->at. Afterwards the `offset` of a rule that is not
 * simple is the number of words that it added to the rare checks. */
enum step step_carefully(struct walk *walk, struct fresh_frame *frame);

/* The frame's caller is not kept, so there is no link to it to check. */
static inline void step_make_outermost(struct fresh_frame *frame)
{
	if (frame->rule.kind == RULE_SP || frame->rule.kind == RULE_FP)
		frame->rule = (struct rule){ .kind = RULE_UNKNOWN, .module = frame->rule.module };
}

#endif
