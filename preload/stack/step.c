#include "stack/step.h"

enum { LARGEST_GUESSED_FRAME = 1 << 20 };

void walker_on_work_stack(struct walker *walker, void (*function)(void *), void *argument)
{
	if ((uintptr_t)((char *)__builtin_frame_address(0) - walker->work_stack) < WALK_WORK_STACK)
		function(argument);
	else
		arch_call_on_stack(argument, function, walker->work_stack + WALK_WORK_STACK);
}

static bool can_read(struct walk *walk, uintptr_t address)
{
	if (address % sizeof(uintptr_t) || address < ARCH_PAGE)
		return false;
	if (step_on_known_stack(walk->walker, address) || address / ARCH_PAGE == walk->readable_page)
		return true;
	if (!sys_readable(address))
		return false;
	walk->readable_page = address / ARCH_PAGE;
	return true;
}

static bool read_checked(struct stack_reader *reader, uintptr_t address, uintptr_t *word)
{
	struct walk *walk = (struct walk *)reader;

	if (!can_read(walk, address))
		return false;
	*word = *(const uintptr_t *)address;
	if (walk->rare_checks < WALK_CHECKS)
		walk->walker->lists->rare_checks[walk->rare_checks++] =
			(struct walk_check){ (const uintptr_t *)address, *word };
	else
		walk->repeatable = false;
	return true;
}

/* No handler of the program's may run on our stack, or jump out while we hold the lock. */
static bool with_libunwind(struct walk *walk, void (*function)(void *))
{
	if (!walk->interrupted && !walk->signals_blocked) {
		walk->saved_signals = sys_block_signals();
		walk->signals_blocked = true;
	}
	if (!lock_take(&stack_lock)) {
		arena_count_loss(RAW_LOSS_SHORT_WALKS);
		walk->repeatable = false;
		return false;
	}
	walker_on_work_stack(walk->walker, function, walk);
	lock_release(&stack_lock);
	return true;
}

static void learn(void *argument)
{
	struct walk *walk = argument;

	walk->rule = rules_learn(walk->at.pc);
	walk->walker->rules_learned += walk->rule.module != 0;
}

static void step_with_libunwind(void *argument)
{
	struct walk *walk = argument;

	walk->walker->rules_learned++;
	walk->reader.read = read_checked;
	walk->stepped = unwinder_step(&walk->at, &walk->reader);
	if (!walk->stepped) {
		walk->stepped = unwinder_step_from(walk->interrupted ?: &walk->origin, &walk->at, &walk->reader);
		walk->repeatable = false;
	}
}

static bool step_by_rule(struct walk *walk, struct rule rule)
{
	uintptr_t caller_sp = (rule.kind == RULE_FP ? walk->at.fp : walk->at.sp) + (uintptr_t)rule.offset;

	if (caller_sp <= walk->at.sp ||
	    !can_read(walk, caller_sp + (uintptr_t)(rule.fp_slot ?: -1) * sizeof(uintptr_t)) ||
	    !can_read(walk, caller_sp + ARCH_RETURN_SLOT))
		return false;
	walk->at = step_simply(walk->at, caller_sp, rule.fp_slot);
	return true;
}

static bool step_by_frame_pointer(struct walk *walk)
{
	struct position *at = &walk->at;
	uintptr_t frame = at->fp;

	if (frame - at->sp >= LARGEST_GUESSED_FRAME)
		return false;
	walk->repeatable &= step_on_known_stack(walk->walker, frame);
	at->sp = frame + 2 * sizeof(uintptr_t);
	return read_checked(&walk->reader, frame, &at->fp) &&
	       read_checked(&walk->reader, at->sp + ARCH_RETURN_SLOT, &at->pc) && at->pc-- >= ARCH_PAGE;
}

/* The interrupted stack may be a coroutine's, and be unmapped by the time that the next walk would check it. */
static bool step_out_of_handler(struct walk *walk)
{
	struct position *at = &walk->at;
	uintptr_t context = at->sp;
	bool stepped = read_checked(&walk->reader, context + ARCH_SIGNAL_FP, &at->fp) &&
		       read_checked(&walk->reader, context + ARCH_SIGNAL_SP, &at->sp) &&
		       read_checked(&walk->reader, context + ARCH_SIGNAL_PC, &at->pc);

	walk->repeatable &= step_on_known_stack(walk->walker, at->sp);
	return stepped;
}

static bool step_rarely(struct walk *walk, enum rule_kind kind)
{
	switch (kind) {
	case RULE_GUESS:
		return step_by_frame_pointer(walk);
	case RULE_SIGNAL:
		return step_out_of_handler(walk);
	case RULE_COMPLEX:
		arch_registers_here(&walk->origin);
		return unwinder_ready() && with_libunwind(walk, step_with_libunwind) && walk->stepped;
	case RULE_UNKNOWN:
		walk->repeatable = false;
		return false;
	default:
		return false;
	}
}

enum step step_carefully(struct walk *walk, struct fresh_frame *frame)
{
	uint32_t checks = walk->rare_checks;

	walk->at = frame->at;
	if (frame->at.pc + 1 == 0) /* a null return address is how some runtimes end a stack */
		frame->rule = (struct rule){ .kind = RULE_END, .module = RULE_OWN };
	else if (frame->rule.kind == RULE_UNKNOWN && (!frame->rule.module || unwinder_ready()))
		frame->rule = with_libunwind(walk, learn) ? walk->rule : (struct rule){ .module = RULE_OWN };

	if (frame->rule.kind == RULE_SP || frame->rule.kind == RULE_FP) {
		if (step_by_rule(walk, frame->rule))
			return STEP_MADE;
		walk->repeatable = false;
		step_make_outermost(frame);
		return STEP_FAILED;
	}

	bool stepped = step_rarely(walk, frame->rule.kind);

	frame->rule.offset = (int32_t)(walk->rare_checks - checks);
	if (frame->rule.kind == RULE_END)
		return STEP_AT_END;
	return stepped ? STEP_MADE : STEP_FAILED;
}
