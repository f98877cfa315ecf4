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

/* Gives the end of the innermost of the frame's checks that fails, or 0 if all hold. */
static ALWAYS_INLINE size_t kept_first_failure(const struct walk_lists *lists, const struct kept_frame *frame)
{
	for (const struct walk_check *end = lists->checks + frame->checks; end > lists->checks + WALK_GROUP;
	     end -= WALK_GROUP) {
#pragma GCC unroll WALK_GROUP
		for (int i = 1; i <= WALK_GROUP; i++)
			if (UNLIKELY(!kept_holds(end - i)))
				return (size_t)(end - lists->checks) - (size_t)i + 1;
	}
	return 0;
}

#endif
