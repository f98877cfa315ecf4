#include "stack/repeats.h"

#include "os/pool.h"
#include "stack/kept.h"
#include "stack/step.h"

enum { TABLE_BITS = 10, WALKS_BEFORE_TABLE = 1 << 14, GROUPS = 4 };

struct repeat {
	uintptr_t pc, sp;
	uintptr_t fp, outer_fp; /* 0 where the walk did not depend on it */
	uintptr_t outer_sp;
	uint32_t outer_node, generation;
	uint16_t outer_depth, groups;
	struct sighting sighting;
	struct group {
		uint16_t distances[WALK_GROUP]; /* from sp */
		uintptr_t words[WALK_GROUP];
	} group[GROUPS];
} __attribute__((aligned(ARCH_CACHE_LINE)));

static uintptr_t fp_if_needed(const struct kept_frame *frame)
{
	return frame->needs_fp ? frame->at.fp : 0;
}

static ALWAYS_INLINE bool group_holds(const struct group *group, uintptr_t sp)
{
#pragma GCC unroll WALK_GROUP
	for (int i = 0; i < WALK_GROUP; i++)
		if (UNLIKELY(*(const uintptr_t *)(sp + group->distances[i]) != group->words[i]))
			return false;
	return true;
}

static ALWAYS_INLINE bool is_repeat(const struct repeat *repeat, struct walker *walker, struct position from)
{
	struct kept_frame *outer = &walker->lists->kept[repeat->outer_depth];

	if (UNLIKELY(repeat->pc != from.pc || repeat->sp != from.sp || (repeat->fp && repeat->fp != from.fp) ||
		     repeat->outer_depth > walker->depth || outer->node != repeat->outer_node ||
		     outer->at.sp != repeat->outer_sp || (repeat->outer_fp && repeat->outer_fp != outer->at.fp) ||
		     repeat->generation != LOAD(modules_generation) || walker->region_count ||
		     from.sp < walker->stack_start || repeat->outer_sp > walker->stack_end))
		return false;
	for (const struct group *group = repeat->group; group < repeat->group + repeat->groups; group++)
		if (!group_holds(group, from.sp))
			return false;
	return !kept_first_failure(walker->lists, outer);
}

static ALWAYS_INLINE bool add_word(struct repeat *repeat, uint32_t index, const struct walk_check *check,
				   uintptr_t span)
{
	uintptr_t distance = (uintptr_t)check->address - repeat->sp;

	repeat->group[index / WALK_GROUP].distances[index % WALK_GROUP] = (uint16_t)distance;
	repeat->group[index / WALK_GROUP].words[index % WALK_GROUP] = check->word;
	return distance < span;
}

static void remember(struct repeat *repeat, const struct walker *walker, const struct position *from)
{
	const struct walk_lists *lists = walker->lists;
	const struct kept_frame *leaf = &lists->kept[walker->depth], *outer = &lists->kept[walker->joined_depth];
	uintptr_t span = outer->at.sp - from->sp;
	uint32_t count = 0;
	bool fits = true;

	repeat->pc = 0;
	if (!walker->depth || !walker->joined_depth || walker->cut || walker->region_count || span > UINT16_MAX ||
	    leaf->checks - outer->checks > GROUPS * WALK_GROUP)
		return;
	repeat->sp = from->sp;
	for (uint32_t i = leaf->checks; i > outer->checks; i--)
		fits &= add_word(repeat, count++, &lists->checks[i - 1], span);
	while (count % WALK_GROUP)
		add_word(repeat, count++, &lists->checks[outer->checks], span);
	repeat->fp = fp_if_needed(leaf);
	repeat->outer_fp = fp_if_needed(outer);
	fits &= leaf->needs_fp == (repeat->fp != 0) && outer->needs_fp == (repeat->outer_fp != 0);
	repeat->pc = fits ? from->pc : 0;
	repeat->outer_sp = outer->at.sp;
	repeat->outer_node = outer->node;
	repeat->generation = walker->generation;
	repeat->outer_depth = (uint16_t)walker->joined_depth;
	repeat->groups = (uint16_t)(count / WALK_GROUP);
}

static NOINLINE struct sighting *walk(struct repeats *repeats, struct repeat *repeat, struct walker *walker,
				      const uintptr_t *frame)
{
	const struct position from = arch_caller_of(frame);
	struct sighting *sighting = repeat ? &repeat->sighting : &repeats->lone;

	repeats->last_node = walker_walk(walker, &from, nullptr);
	if (sighting->node != repeats->last_node)
		*sighting = (struct sighting){ .node = repeats->last_node };
	if (repeat)
		remember(repeat, walker, &from);
	else if (++repeats->walks == WALKS_BEFORE_TABLE)
		repeats->table = pool_take(sizeof(struct repeat) << TABLE_BITS);
	return sighting;
}

/* Callers of one wrapper often have the same sp, and then the stack before tells them apart. */
struct sighting *repeats_walk(struct repeats *repeats, struct walker *walker, const uintptr_t *frame)
{
	if (UNLIKELY(!repeats->table))
		return walk(repeats, nullptr, walker, frame);

	const struct position from = arch_caller_of(frame);
	uint64_t key = from.pc + (from.sp << 16) + ((uint64_t)repeats->last_node << 28);
	struct repeat *repeat = &repeats->table[key * GOLDEN_RATIO >> (64 - TABLE_BITS)];

	if (UNLIKELY(!is_repeat(repeat, walker, from)))
		return walk(repeats, repeat, walker, frame);
	repeats->last_node = repeat->sighting.node;
	return &repeat->sighting;
}
