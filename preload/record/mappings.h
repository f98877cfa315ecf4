/* The anonymous memory that the program has mapped for itself. A range counts while it is accessible, under the stack
 * that made it so; a PROT_NONE reservation is only remembered.
 * Context: anywhere, but never twice at once on one thread.
 *
 * Note [Booking after the call]
 * No lock is held across the system call, so another thread may be given an address, and book it, before we have booked
 * its release. A release therefore spares what was booked after the call began, as told by mappings_clock(). */
#ifndef PROF_MAPPINGS_H
#define PROF_MAPPINGS_H

#include "record/slot.h"

enum mapping_kind {
	MAPPING_OTHER, /* a file, or not the program's */
	MAPPING_RESERVED,
	MAPPING_ACCESSIBLE,
};

/* A call that succeeded, and the whole pages that it applied to. */
struct mapping_call {
	struct slot *slot;
	struct position caller;
	enum raw_entry entry;
	uintptr_t start, end;
};

/* 0 until there has been a mapping. Takes no lock. */
uint64_t mappings_clock(void);

enum mapping_kind mappings_kind_at(uintptr_t address);

void mappings_map(const struct mapping_call *call, enum mapping_kind kind); /* replaces what was there */
void mappings_unmap(const struct mapping_call *call, uint64_t clock);
void mappings_protect(const struct mapping_call *call, bool accessible);

/* Visits the accessible ranges; `row` may be 0. Takes no lock: all threads must be still. */
void mappings_each(void (*visit)(uintptr_t start, uintptr_t end, uint32_t row));

void mappings_forget(void); /* after fork */

#endif
