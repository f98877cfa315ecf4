#include "stack/repeats.h"

#include "os/pool.h"
#include "stack/kept.h"
#include "stack/step.h"

enum { TABLE_BITS = 10, WALKS_BEFORE_TABLE = 1 << 14, MOST_WORDS = 24 };

struct repeat {
	uintptr_t pc, sp;
	uintptr_t fp, outer_fp; /* 0 where the walk did not depend on it */
	uintptr_t outer_sp;
	uint32_t node, outer_node;
	uint32_t generation, hint;
	uint32_t outer_depth, count;
	uint64_t words[MOST_WORDS]; /* each is a word's distance from sp, and above that its value */
};

enum { DISTANCE_BITS = 64 - ARCH_ADDRESS_BITS - 1 };

static uintptr_t fp_if_needed(const struct kept_frame *frame)
{
	return frame->needs_fp ? frame->at.fp : 0;
}

static ALWAYS_INLINE bool is_repeat(const struct repeat *repeat, struct walker *walker, const struct position *from)
{
	struct kept_frame *outer = &walker->lists->kept[repeat->outer_depth];

	if (repeat->pc != from->pc || repeat->sp != from->sp || (repeat->fp && repeat->fp != from->fp) ||
	    repeat->outer_depth > walker->depth || outer->node != repeat->outer_node ||
	    outer->at.sp != repeat->outer_sp || (repeat->outer_fp && repeat->outer_fp != outer->at.fp) ||
	    repeat->generation != LOAD(modules_generation) || walker->region_count ||
	    repeat->outer_sp > step_known_end(walker, from->sp))
		return false;
	for (const uint64_t *word = repeat->words; word < repeat->words + repeat->count; word++)
		if (*(const uintptr_t *)(from->sp + (uint16_t)*word) != *word >> DISTANCE_BITS)
			return false;
	return kept_first_change(walker->lists, outer) == walker->lists->kept;
}

static ALWAYS_INLINE bool add_word(uint64_t *word, const struct walk_check *check, uintptr_t sp, uintptr_t span)
{
	uintptr_t distance = (uintptr_t)check->address - sp;

	*word = check->word << DISTANCE_BITS | distance;
	return distance < span && check->word >> (64 - DISTANCE_BITS) == 0;
}

static void remember(struct repeat *repeat, const struct walker *walker, const struct position *from)
{
	const struct walk_lists *lists = walker->lists;
	const struct kept_frame *leaf = &lists->kept[walker->depth], *outer = &lists->kept[walker->joined_depth];
	uintptr_t span = outer->at.sp - from->sp;
	uint64_t *word = repeat->words;
	bool fits = true;

	if (!walker->depth || !walker->joined_depth || walker->cut || walker->region_count || span >> DISTANCE_BITS ||
	    (leaf - outer) + (leaf->checks - outer->checks) > MOST_WORDS)
		return;
	for (const struct kept_frame *frame = leaf; frame > outer; frame--)
		fits &= add_word(word++, &frame->link, from->sp, span);
	for (uint32_t i = leaf->checks; i > outer->checks; i--)
		fits &= add_word(word++, &lists->checks[i - 1], from->sp, span);
	repeat->fp = fp_if_needed(leaf);
	repeat->outer_fp = fp_if_needed(outer);
	fits &= leaf->needs_fp == (repeat->fp != 0) && outer->needs_fp == (repeat->outer_fp != 0);
	repeat->pc = fits ? from->pc : 0;
	repeat->sp = from->sp;
	repeat->outer_sp = outer->at.sp;
	repeat->node = leaf->node;
	repeat->outer_node = outer->node;
	repeat->generation = walker->generation;
	repeat->outer_depth = walker->joined_depth;
	repeat->count = (uint32_t)(word - repeat->words);
}

static NOINLINE uint32_t walk_without_table(struct repeats *repeats, struct walker *walker, const struct position *from)
{
	if (++repeats->walks == WALKS_BEFORE_TABLE)
		repeats->table = pool_take(sizeof(struct repeat) << TABLE_BITS);
	return walker_walk(walker, from, NULL);
}

static NOINLINE uint32_t walk_and_remember(struct repeat *repeat, struct walker *walker, const struct position *from)
{
	uint32_t node = walker_walk(walker, from, NULL);

	remember(repeat, walker, from);
	return node;
}

/* Callers of one wrapper often have the same sp, and then the stack before tells them apart. */
uint32_t repeats_walk(struct repeats *repeats, struct walker *walker, const struct position *from, uint32_t **hint)
{
	if (UNLIKELY(!repeats->table))
		return walk_without_table(repeats, walker, from);

	uint64_t key = from->pc + (from->sp << 16) + ((uint64_t)repeats->last_node << 28);
	struct repeat *repeat = &repeats->table[key * GOLDEN_RATIO >> (64 - TABLE_BITS)];

	*hint = &repeat->hint;
	repeats->last_node = is_repeat(repeat, walker, from) ? repeat->node : walk_and_remember(repeat, walker, from);
	return repeats->last_node;
}
