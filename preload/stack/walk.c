#include "stack/walk.h"

#include "stack/kept.h"
#include "stack/step.h"

#include <string.h>
#include <sys/param.h>

enum { LONGEST_WALK = (WALK_DEPTH + RAW_WHOLE_DEPTH) / 2 };

static void start_anew(struct walker *walker, bool cut)
{
	uint32_t node = cut ? tree_note(&walker->nodes, walker->base, RAW_NOTE_CUT) : walker->base;

	walker->cut = cut;
	walker->lists->kept[0] = (struct kept_frame){ .at.sp = UINTPTR_MAX, .node = node, .checks = WALK_GROUP };
}

void walker_init(struct walker *walker, struct walk_lists *lists, char *work_stack)
{
	*walker = (struct walker){ .lists = lists, .generation = UINT32_MAX };
	walker->work_stack = work_stack;
	start_anew(walker, false);
}

void walker_set_base(struct walker *walker, uint32_t base)
{
	walker->base = base;
	walker->depth = 0;
}

/* A walker's first walk comes here too, so that one that never walks touches no page of checks. */
static NOINLINE void forget_addresses(struct walker *walker)
{
	static const uintptr_t zero;

	for (int i = 0; i < WALK_GROUP; i++)
		walker->lists->checks[i] = (struct walk_check){ &zero, 0 };
	walker->generation = LOAD(modules_generation);
	walker->depth = 0;
	if (walker->has_steps)
		memset(walker->lists->steps, 0, sizeof(walker->lists->steps));
	walker->has_steps = true;
}

/* Whether the frame at this depth is still in the call that led to the region's entry. */
static bool leads_to(const struct walker *walker, const struct walk_region *region, uint32_t node, ptrdiff_t depth)
{
	uint32_t at = region->entered_at;

	for (ptrdiff_t steps = region->depth + walker->region_count - depth; at && at != node && steps > 0; steps--)
		at = ((const struct raw_node *)arena_at(at))->parent;
	return at == node;
}

/* Adds the regions that lie right below `outer`, whose node this is. Null stands for the leaf. */
static NOINLINE uint32_t add_regions(struct walker *walker, uint32_t node, uint8_t *added,
				     const struct kept_frame *outer)
{
	const struct walk_region *regions = walker->lists->regions;

	for (; *added < walker->region_count; ++*added) {
		const struct walk_region *region = &regions[*added];

		if (outer && region->sp < outer->at.sp &&
		    (outer == walker->lists->kept || leads_to(walker, region, node, outer - walker->lists->kept)))
			break;
		node = tree_child(&walker->nodes, node, region->frame);
	}
	return node;
}

static NOINLINE void take_step(struct walker *walker, struct walk_step *step, uint32_t parent,
			       const struct fresh_frame *fresh)
{
	uint32_t module = fresh->rule.module, node = parent;

	if (module != RULE_OWN)
		node = tree_child(&walker->nodes, parent, module_frame(modules[module], RAW_TAG_CALL, fresh->at.pc));
	*step = (struct walk_step){ fresh->rule.kind == RULE_UNKNOWN ? 0 : fresh->at.pc, parent, node };
}

static ALWAYS_INLINE uint32_t descend(struct walker *walker, struct walk_lists *lists, uint32_t parent,
				      const struct fresh_frame *fresh)
{
	uint32_t hash = (parent + (uint32_t)fresh->at.pc) * (uint32_t)(GOLDEN_RATIO >> 32);
	struct walk_step *step = &lists->steps[hash >> (32 - WALK_STEP_BITS)];

	if (UNLIKELY(step->pc != fresh->at.pc || step->parent != parent))
		take_step(walker, step, parent, fresh);
	return step->node;
}

static ALWAYS_INLINE struct walk_check return_address_of(const struct kept_frame *outer)
{
	return (struct walk_check){ (const uintptr_t *)(outer->at.sp + ARCH_RETURN_SLOT), outer->at.pc + 1 };
}

/* For a frame that follows no simple rule, or whose caller needs the fp that it saved. Leaves room for a return address
 * from each frame that may follow. */
static NOINLINE void add_checks(struct walk *walk, struct kept_frame *frame, struct rule rule)
{
	struct walk_lists *lists = walk->walker->lists;
	const struct kept_frame *outer = frame - 1;
	bool simple = rule.kind == RULE_SP || rule.kind == RULE_FP;
	uint32_t count = simple ? 1U + (outer->needs_fp && rule.fp_slot) : (uint32_t)rule.offset;

	frame->needs_fp = rule.kind == RULE_SP ? outer->needs_fp && !rule.fp_slot : rule.kind != RULE_END;
	frame->checks = outer->checks;
	if (frame->checks + count + (lists->kept + WALK_DEPTH - frame) > WALK_CHECKS) {
		walk->repeatable = false;
		walk->rare_checks -= simple ? 0 : count;
	} else if (simple) {
		const uintptr_t *slot = (const uintptr_t *)outer->at.sp + rule.fp_slot;

		if (count > 1)
			lists->checks[frame->checks++] = (struct walk_check){ slot, *slot };
		lists->checks[frame->checks++] = return_address_of(outer);
	} else {
		while (count--)
			lists->checks[frame->checks++] = lists->rare_checks[--walk->rare_checks];
	}
}

/* Puts the fresh frames below `end`, outermost first, onto the kept ones, and gives the new innermost. */
static ALWAYS_INLINE struct kept_frame *keep_frames(struct walk *walk, struct walker *walker, struct kept_frame *frame,
						    const struct fresh_frame *end)
{
	struct walk_lists *lists = walker->lists;
	uint32_t node = frame->node;

	for (ptrdiff_t left = end - lists->fresh; left > 0; left--) {
		const struct fresh_frame *fresh = &lists->fresh[left - 1];
		const struct kept_frame *outer = frame++;

		frame->at = fresh->at;
		frame->regions = outer->regions;
		if (UNLIKELY(fresh->rule.kind != RULE_SP || outer->needs_fp)) {
			add_checks(walk, frame, fresh->rule);
		} else {
			lists->checks[outer->checks] = return_address_of(outer);
			frame->checks = outer->checks + 1;
			frame->needs_fp = false;
		}
		if (UNLIKELY(walker->region_count) && fresh->rule.kind != RULE_END)
			node = add_regions(walker, node, &frame->regions, outer);
		frame->node = node = descend(walker, lists, node, fresh);
	}
	return frame;
}

/* A stack that was cut for its depth must still come out long enough, and none may overflow. */
static ALWAYS_INLINE bool can_join(const struct walker *walker, const struct kept_frame *kept,
				   const struct fresh_frame *fresh)
{
	if (LIKELY(walker->depth < WALK_DEPTH - LONGEST_WALK))
		return true;

	ptrdiff_t depth = (kept - walker->lists->kept) + (fresh - walker->lists->fresh);

	return depth <= WALK_DEPTH && (!walker->cut || walker->depth < RAW_WHOLE_DEPTH || depth >= RAW_WHOLE_DEPTH);
}

/* Walks until it meets the previous stack or the end. Gives the kept frame that goes outside the fresh ones. */
static ALWAYS_INLINE struct kept_frame *find_frames(struct walk *walk, struct walker *walker, struct position at,
						    struct fresh_frame **end)
{
	struct walk_lists *lists = walker->lists;
	struct kept_frame *kept = &lists->kept[walker->depth];
	struct fresh_frame *fresh = lists->fresh;
	struct rule_table *rules = LOAD(rule_table);
	uintptr_t readable_end = step_readable_end(walk, at.sp);
	enum step result = STEP_MADE;

	for (; fresh < lists->fresh + LONGEST_WALK && result == STEP_MADE; fresh++) {
		while (kept->at.sp < at.sp)
			kept--;
		if (kept->at.sp == at.sp && kept->at.pc == at.pc && (!kept->needs_fp || kept->at.fp == at.fp) &&
		    can_join(walker, kept, fresh)) {
			size_t failure = kept_first_failure(lists, kept);

			if (!failure) {
				*end = fresh;
				return kept;
			}
			while (kept->checks >= failure)
				kept--;
		}

		struct rule rule = rules_find(rules, at.pc);
		uintptr_t caller_sp = (rule.kind == RULE_FP ? at.fp : at.sp) + (uintptr_t)rule.offset;

		fresh->at = at;
		fresh->rule = rule;
		if (LIKELY(caller_sp > at.sp && caller_sp <= readable_end)) { /* other rules have no offset */
			at = step_simply(at, caller_sp, rule.fp_slot);
		} else {
			result = step_carefully(walk, fresh);
			at = walk->at;
			rules = LOAD(rule_table);
			readable_end = step_readable_end(walk, at.sp);
		}
	}
	if (result == STEP_MADE) /* too deep */
		step_make_outermost(fresh - 1);
	*end = fresh;
	start_anew(walker, result != STEP_AT_END);
	return lists->kept;
}

NOINLINE uint32_t walker_walk(struct walker *walker, const struct position *from, const struct registers *interrupted)
{
	struct walk walk;
	struct fresh_frame *end;

	step_begin(&walk, walker, interrupted);
	if (UNLIKELY(walker->generation != LOAD(modules_generation)))
		forget_addresses(walker);

	struct kept_frame *outer = find_frames(&walk, walker, *from, &end);

	step_end(&walk);

	const struct kept_frame *leaf = keep_frames(&walk, walker, outer, end);
	uint32_t depth = (uint32_t)(leaf - walker->lists->kept);
	uint8_t regions = leaf->regions;

	walker->frames_walked += (uint64_t)(end - walker->lists->fresh);
	walker->joined_depth = (uint32_t)(outer - walker->lists->kept);
	walker->deepest = MAX(walker->deepest, depth);
	walker->depth = walk.repeatable ? depth : 0;
	return UNLIKELY(walker->region_count) ? add_regions(walker, leaf->node, &regions, nullptr) : leaf->node;
}

uint32_t walker_enter_region(struct walker *walker, const struct position *from, uint64_t frame)
{
	uint32_t caller = walker_walk(walker, from, nullptr);

	walker->lists->regions[walker->region_count++] =
		(struct walk_region){ from->sp, frame, caller, walker->depth ?: WALK_DEPTH };
	return tree_child(&walker->nodes, caller, frame);
}

void walker_leave_region(struct walker *walker)
{
	walker->region_count--;
	while (walker->depth && walker->lists->kept[walker->depth].regions > walker->region_count)
		walker->depth--;
}
