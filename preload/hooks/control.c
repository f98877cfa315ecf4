/* The library's side of prof.h. */
#include "include/prof.h"

#include "file/names.h"
#include "record/census.h"
#include "record/heap.h"
#include "run/guest.h"
#include "run/real.h"

EXPORT prof_control_function libprof_control;

static void set_switch(uint32_t bit, bool off)
{
	slots_publish_totals();
	if (off)
		__atomic_or_fetch(&header->control.switches, bit, __ATOMIC_RELAXED);
	else
		__atomic_and_fetch(&header->control.switches, ~bit, __ATOMIC_RELAXED);
	if (counting_is_paused())
		__atomic_or_fetch(&header->flags, RAW_WAS_PAUSED, __ATOMIC_RELAXED);
}

static void enter_region(struct slot *slot, const char *name, const struct position *caller)
{
	struct walker *walker = &slot->walker;
	uint32_t ref = names_intern(name);
	uint64_t frame = raw_frame(RAW_TAG_REGION, 0, ref);
	bool has_room = ref && !slot->unseen_regions && walker->region_count < WALK_REGIONS;

	slot->unseen_regions += !has_room;
	if (!ref)
		return;

	/* Past the deepest nesting, the entry still counts, and its costs go to the enclosing region. */
	uint32_t node = has_room ? walker_enter_region(walker, caller, frame)
				 : tree_child(&walker->nodes, walker_walk(walker, caller, nullptr), frame);
	uint32_t row = rows_find(&slot->rows, (struct raw_key){ node, slot->thread, .measure = RAW_ENTRIES });

	if (row && !counting_is_paused())
		row_at(row)->count++;
}

static void leave_region(struct slot *slot)
{
	if (slot->unseen_regions)
		slot->unseen_regions--;
	else if (slot->walker.region_count)
		walker_leave_region(&slot->walker);
}

NOINLINE void libprof_control(int request, const char *text)
{
	const struct position caller = ARCH_CALLER();
	struct slot *slot = guest_enter();

	if (!slot)
		return;
	switch (request) {
	case PROF_START_TICKS:
	case PROF_STOP_TICKS:
		set_switch(RAW_TICKS_OFF, request == PROF_STOP_TICKS);
		break;
	case PROF_START_CENSUS:
	case PROF_STOP_CENSUS:
		set_switch(RAW_CENSUS_OFF, request == PROF_STOP_CENSUS);
		break;
	case PROF_REQUEST_CENSUS:
		gauge_settle(slot);
		census_take(slot);
		break;
	case PROF_MARK:
		census_mark(text ?: "");
		break;
	case PROF_ENTER:
		enter_region(slot, text ?: "", &caller);
		break;
	case PROF_LEAVE:
		leave_region(slot);
		break;
	default:
		break;
	}
	guest_leave();
}
