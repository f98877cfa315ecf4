/* Tells how much of the previous stack is still there.
 * Context: as stack/walk.h, whose private part this is.
 *
 * Note [Reusing the previous stack]
 * A walk is decided by where it starts and by the stack words that it reads. We keep both from the previous walk. Once
 * a frame has the position of a kept one, the rest is the same exactly if those words still hold. Checking them is a
 * run of independent loads, where walking is a chain of dependent ones. They are checked inner first, so none is read
 * that a real walk would not read. Saved frame pointers are mostly plain data, and count only where a rule uses them.
 */
#ifndef PROF_KEPT_H
#define PROF_KEPT_H

#include "stack/walk.h"

static ALWAYS_INLINE bool kept_holds(const struct walk_check *check)
{
	return *check->address == check->word;
}

/* Gives the innermost frame from `frame` outwards whose caller has changed, or the base if all are still there. */
static ALWAYS_INLINE struct kept_frame *kept_first_change(struct walk_lists *lists, struct kept_frame *frame)
{
	struct kept_frame *changed = frame;

	while (changed >= lists->kept + 4 && kept_holds(&changed[0].link) && kept_holds(&changed[-1].link) &&
	       kept_holds(&changed[-2].link) && kept_holds(&changed[-3].link))
		changed -= 4;
	while (changed > lists->kept && kept_holds(&changed->link))
		changed--;
	if (changed > lists->kept)
		return changed;

	uint32_t left = frame->checks;

	while (left && kept_holds(&lists->checks[left - 1]))
		left--;
	while (left && changed->checks < left)
		changed++;
	return changed;
}

#endif
