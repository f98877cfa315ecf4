/* Note [Reusing the previous stack]
 * A walk is decided by where it starts and by the stack words that it reads. We keep both from the previous walk. Once
 * a frame has the position of a kept one, the rest is the same exactly if those words still hold. Checking them is a
 * run of independent loads, where walking is a chain of dependent ones. They are checked inner first, so none is read
 * that a real walk would not read. Saved frame pointers are mostly plain data, and count only where a rule uses them.
 */
#include "stack/walk.h"

#include <sys/param.h>

enum { LARGEST_GUESSED_FRAME = 1 << 20, MOST_CHECKS_PER_FRAME = 8 };

/* The slow steps of a walk share this. */
struct walk {
	struct stack_reader reader;
	struct walker *walker;
	const struct registers *interrupted;
	struct position at;
	struct rule rule;
	uintptr_t readable_page;
	struct walk_check *next_check;
	uint64_t saved_signals;
	bool signals_blocked;
	bool repeatable; /* the checks tell all that decided it */
	bool stepped;
	struct registers origin;
};

void walker_init(struct walker *walker, struct walk_lists *lists, char *work_stack)
{
	*walker = (struct walker){ .kept = lists->kept,
				   .fresh = lists->fresh,
				   .checks = lists->checks,
				   .fresh_checks = lists->fresh_checks,
				   .regions = lists->regions,
				   .fresh_ends = lists->fresh_ends };
	walker->work_stack = work_stack;
}

void walker_set_base(struct walker *walker, uint32_t base)
{
	walker->base = base;
	walker->depth = 0;
}

void walker_on_work_stack(struct walker *walker, void (*function)(void *), void *argument)
{
	if ((uintptr_t)((char *)__builtin_frame_address(0) - walker->work_stack) < WALK_WORK_STACK)
		function(argument);
	else
		arch_call_on_stack(argument, function, walker->work_stack + WALK_WORK_STACK);
}

static NOINLINE bool probe(struct walk *walk, uintptr_t address)
{
	if (address % sizeof(uintptr_t) || (address / ARCH_PAGE != walk->readable_page && !sys_readable(address)))
		return false;
	walk->readable_page = address / ARCH_PAGE;
	return true;
}

static ALWAYS_INLINE bool is_known_stack(const struct walker *walker, uintptr_t address)
{
	return address - walker->stack_start < walker->stack_end - walker->stack_start;
}

static ALWAYS_INLINE bool read_word(struct walk *walk, uintptr_t address, uintptr_t *word)
{
	if (UNLIKELY(!is_known_stack(walk->walker, address)) && !probe(walk, address))
		return false;
	*word = *(const uintptr_t *)address;
	*walk->next_check++ = (struct walk_check){ (const uintptr_t *)address, *word };
	return true;
}

static bool read_for_libunwind(struct stack_reader *reader, uintptr_t address, uintptr_t *word)
{
	struct walk *walk = (struct walk *)reader;

	if (walk->next_check >= walk->walker->fresh_checks + WALK_CHECKS - MOST_CHECKS_PER_FRAME) {
		walk->next_check--;
		walk->repeatable = false;
	}
	return read_word(walk, address, word);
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
	struct walk_check *first_check = walk->next_check;

	walk->walker->rules_learned++;
	walk->stepped = unwinder_step(&walk->at, &walk->reader);
	if (!walk->stepped) {
		walk->stepped = unwinder_step_from(walk->interrupted ?: &walk->origin, &walk->at, &walk->reader);
		walk->repeatable = false;
		walk->next_check = first_check;
	}
}

/* The return address is read last: keep_frames() counts on that. */
static ALWAYS_INLINE bool step_by_rule(struct walk *walk, struct position *at, uintptr_t caller_sp, int fp_slot)
{
	if (UNLIKELY(caller_sp <= at->sp) ||
	    (fp_slot && !read_word(walk, caller_sp + (uintptr_t)fp_slot * sizeof(uintptr_t), &at->fp)) ||
	    !read_word(walk, caller_sp + ARCH_RETURN_SLOT, &at->pc))
		return false;
	at->sp = caller_sp;
	at->pc--;
	return true;
}

static NOINLINE bool step_rarely(struct walk *walk)
{
	struct position *at = &walk->at;
	uintptr_t sp = at->sp;

	switch (walk->rule.kind) {
	case RULE_GUESS:
		if (at->fp - sp >= LARGEST_GUESSED_FRAME)
			return false;
		walk->repeatable &= is_known_stack(walk->walker, at->fp);
		return step_by_rule(walk, at, at->fp + 2 * sizeof(uintptr_t), -2);
	case RULE_SIGNAL:
		return read_word(walk, sp + ARCH_SIGNAL_FP, &at->fp) && read_word(walk, sp + ARCH_SIGNAL_SP, &at->sp) &&
		       read_word(walk, sp + ARCH_SIGNAL_PC, &at->pc);
	case RULE_COMPLEX:
		arch_registers_here(&walk->origin);
		return unwinder_ready() && with_libunwind(walk, step_with_libunwind) && walk->stepped;
	default:
		walk->repeatable = false;
		return false;
	}
}

/* Gives the number of checks that do not hold yet: 0 if the kept frames from `level` outwards are still there. */
static ALWAYS_INLINE uint32_t first_change(const struct walker *walker, uint32_t level)
{
	const struct walk_check *checks = walker->checks;
	uint32_t left = walker->kept[level].checks;

	for (; left >= 4; left -= 4)
		if (*checks[left - 1].address != checks[left - 1].word ||
		    *checks[left - 2].address != checks[left - 2].word ||
		    *checks[left - 3].address != checks[left - 3].word ||
		    *checks[left - 4].address != checks[left - 4].word)
			break;
	while (left && *checks[left - 1].address == checks[left - 1].word)
		left--;
	return left;
}

static uint32_t add_regions(struct walker *walker, uint32_t node, uint8_t *added, uintptr_t outer_sp)
{
	for (; *added < walker->region_count && walker->regions[*added].sp >= outer_sp; ++*added)
		node = tree_child(&walker->nodes, node, walker->regions[*added].frame);
	return node;
}

/* Moves the fresh frames, outermost first, onto the kept ones. */
static ALWAYS_INLINE void keep_frames(struct walker *walker, uint32_t count, const uint16_t *ends)
{
	struct walk_frame *outer = &walker->kept[walker->depth];

	walker->depth += count;
	for (; count--; outer++) {
		const struct walk_frame *fresh = &walker->fresh[count];
		struct walk_frame *frame = outer + 1;
		struct rule rule = fresh->rule;
		uint32_t node = outer->node, checks = outer->checks, first = count ? ends[count - 1] : 0;
		bool simple = rule.kind == RULE_SP || rule.kind == RULE_FP;

		if (simple && !outer->needs_fp && ends[count] > first)
			first = ends[count] - 1U;
		for (uint32_t i = ends[count]; i > first;)
			walker->checks[checks++] = walker->fresh_checks[--i];
		frame->at = fresh->at;
		frame->checks = (uint16_t)checks;
		frame->needs_fp = rule.kind == RULE_SP ? outer->needs_fp && !rule.fp_slot : rule.kind != RULE_END;
		frame->regions = outer->regions;
		if (UNLIKELY(walker->region_count) && rule.kind != RULE_END)
			node = add_regions(walker, node, &frame->regions, outer->at.sp);
		if (rule.module != RULE_OWN)
			node = tree_child(&walker->nodes, node,
					  module_frame(modules[rule.module], RAW_TAG_CALL, fresh->at.pc));
		frame->node = node;
	}
}

static void start_anew(struct walker *walker, bool cut)
{
	walker->depth = 0;
	walker->cut = cut;
	walker->kept[0] = (struct walk_frame){ .at.sp = UINTPTR_MAX, .node = walker->base };
	if (cut)
		walker->kept[0].node = tree_note(&walker->nodes, walker->base, RAW_NOTE_CUT);
}

/* A stack that was cut for its depth must still come out long enough, and none may overflow. */
static ALWAYS_INLINE bool can_join(const struct walk *walk, uint32_t level, uint32_t count)
{
	const struct walker *walker = walk->walker;
	size_t checks = walker->kept[level].checks + (size_t)(walk->next_check - walker->fresh_checks);

	return level + count <= WALK_DEPTH && checks <= WALK_CHECKS &&
	       (!walker->cut || walker->depth < RAW_WHOLE_DEPTH || level + count >= RAW_WHOLE_DEPTH);
}

/* Fills walker->fresh and leaves walker->depth at the kept frames that go outside them. Gives their number. */
static ALWAYS_INLINE uint32_t find_frames(struct walk *walk, struct position at, uint16_t *ends)
{
	struct walker *walker = walk->walker;
	const struct walk_check *last_check = walker->fresh_checks + WALK_CHECKS - 2 * MOST_CHECKS_PER_FRAME;
	uint32_t level = walker->depth, changed = UINT32_MAX;

	for (uint32_t count = 0;;) {
		while (level && walker->kept[level].at.sp < at.sp)
			level--;

		const struct walk_frame *kept = &walker->kept[level];

		if (kept->at.sp == at.sp && kept->at.pc == at.pc && (kept->at.fp == at.fp || !kept->needs_fp) &&
		    kept->checks < changed && can_join(walk, level, count) &&
		    !(changed = first_change(walker, level))) {
			walker->depth = level;
			return count;
		}

		struct rule rule = rules_find(at.pc);
		bool stepped;

		if (UNLIKELY(rule.kind == RULE_UNKNOWN)) {
			walk->at = at;
			if (!with_libunwind(walk, learn)) {
				walk->repeatable = false;
				start_anew(walker, true);
				return count;
			}
			rule = walk->rule;
		}
		walker->fresh[count] = (struct walk_frame){ .at = at, .rule = rule };
		if (LIKELY(rule.kind <= RULE_FP && rule.kind != RULE_UNKNOWN)) {
			stepped =
				step_by_rule(walk, &at, (rule.kind == RULE_SP ? at.sp : at.fp) + (uintptr_t)rule.offset,
					     rule.fp_slot);
		} else {
			walk->at = at;
			walk->rule = rule;
			stepped = rule.kind != RULE_END && step_rarely(walk);
			at = walk->at;
		}
		ends[count++] = (uint16_t)(walk->next_check - walker->fresh_checks);
		if (UNLIKELY(!stepped || at.pc + 1 < ARCH_PAGE || count == (WALK_DEPTH + RAW_WHOLE_DEPTH) / 2 ||
			     walk->next_check > last_check)) {
			start_anew(walker, rule.kind != RULE_END && !(stepped && at.pc + 1 == 0));
			return count;
		}
	}
}

uint32_t walker_walk(struct walker *walker, const struct position *from, const struct registers *interrupted)
{
	struct walk walk;
	uint32_t generation = LOAD(modules_generation);

	walk.reader.read = read_for_libunwind;
	walk.walker = walker;
	walk.interrupted = interrupted;
	walk.readable_page = interrupted ? 0 : from->sp / ARCH_PAGE;
	walk.next_check = walker->fresh_checks;
	walk.signals_blocked = false;
	walk.repeatable = true;
	if (UNLIKELY(walker->generation != generation)) {
		walker->generation = generation;
		walker->depth = 0;
	}

	uint32_t count = find_frames(&walk, *from, walker->fresh_ends);

	if (UNLIKELY(walk.signals_blocked))
		sys_restore_signals(walk.saved_signals);
	keep_frames(walker, count, walker->fresh_ends);
	walker->frames_walked += count;
	walker->deepest = MAX(walker->deepest, walker->depth);

	const struct walk_frame *leaf = &walker->kept[walker->depth];
	uint8_t regions = leaf->regions;

	if (UNLIKELY(!walk.repeatable))
		walker->depth = 0;
	return UNLIKELY(walker->region_count) ? add_regions(walker, leaf->node, &regions, 0) : leaf->node;
}

uint32_t walker_enter_region(struct walker *walker, const struct position *from, uint64_t frame)
{
	uint32_t caller = walker_walk(walker, from, NULL);

	walker->regions[walker->region_count++] = (struct walk_region){ from->sp, frame };
	return tree_child(&walker->nodes, caller, frame);
}

void walker_leave_region(struct walker *walker)
{
	walker->region_count--;
	while (walker->depth && walker->kept[walker->depth].regions > walker->region_count)
		walker->depth--;
}
