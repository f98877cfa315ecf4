/* The slow path of allocation and freeing: what happens when the tally is not enough.
 * Context: inside malloc. */
#ifndef PROF_HEAP_H
#define PROF_HEAP_H

#include "record/blocks.h"
#include "record/gauge.h"
#include "record/review.h"

struct allocation {
	void *address;
	size_t size, footprint;
	uint32_t stratum;
	enum raw_entry entry;
	const uintptr_t *frame; /* of the hook, which the walk starts above */
};

/* A block between being taken out of the table and being booked as freed, since realloc can still fail. */
struct release {
	struct block block;
	size_t footprint;
	uint32_t now;
	bool followed, inherited;
};

void heap_start(bool exact, bool glibc); /* whether that is the allocator. In a forked child too. */

extern HIDDEN bool heap_is_exact;

/* `exact` is heap_is_exact, as a constant where speed matters. */
void heap_allocated(struct slot *slot, const struct allocation *allocation, bool exact);
void heap_freed(struct slot *slot, void *address, size_t footprint, bool exact);

void heap_detach(struct slot *slot, void *address, size_t footprint, struct release *release);
void heap_release(struct slot *slot, const struct release *release);
void heap_reattach(struct slot *slot, const struct release *release);

#endif
