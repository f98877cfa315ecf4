/* The slow path of allocation and freeing: what happens when the tally is not enough.
 * Context: inside malloc. */
#ifndef PROF_HEAP_H
#define PROF_HEAP_H

#include "record/blocks.h"
#include "record/slot.h"

struct allocation {
	void *address;
	size_t size, footprint;
	uint32_t stratum;
	enum raw_entry entry;
	struct position caller;
};

/* A block between being taken out of the table and being booked as freed, since realloc can still fail. */
struct release {
	struct block block;
	size_t footprint;
	uint64_t now_ns;
	bool followed, inherited;
};

/* `fast_free`: the allocator is glibc's, whose footprints free() can read by itself. In a forked child too. */
void heap_start(bool exact, bool fast_free);

/* The process samples, so a block that the filter does not hold was counted in a tally. */
extern HIDDEN bool heap_sampling;

void heap_allocated(struct slot *slot, const struct allocation *allocation);

void heap_freed(struct slot *slot, void *address, size_t footprint);
void heap_detach(struct slot *slot, void *address, size_t footprint, struct release *release);
void heap_release(struct slot *slot, const struct release *release);
void heap_reattach(struct slot *slot, const struct release *release);

void heap_tally_ran_out(struct slot *slot);

/* Brings the file up to date with this thread. */
void heap_settle(struct slot *slot);

/* From now on this thread records every allocation, since nothing may come after to publish its tally. */
void heap_stop_sampling(struct slot *slot);

#endif
