/* What an allocation or a free that is not sampled touches: a few words of the thread's own.
 * They are zero in a new thread and while every allocation is recorded, which sends every call to the slow path.
 * A block's footprint is what the allocator really set aside for it.
 * Context: inside malloc. A tick only reads them. */
#ifndef PROF_TALLY_H
#define PROF_TALLY_H

#include "os/sys.h"

enum { TALLY_STRATA = UINT8_MAX + 1 };

struct tally {
	int32_t until_sample[TALLY_STRATA]; /* footprint; see Note [Sampling] */
	int64_t until_report;		    /* bytes asked for */
	int64_t freed_until_report;	    /* footprint */
	uint64_t allocations;
	uint64_t bytes_at_report; /* all bytes asked for, once until_report is spent */
	int64_t freed_at_report;  /* the footprint freed since the last report, once freed_until_report is spent */
	uint64_t footprint;	  /* allocated since the last report, and not recorded exactly */
	uint64_t frees;		  /* since the last report */
	uint64_t allocations_known, bytes_known; /* the part of the totals that was reported, or recorded */
};

extern THREAD_LOCAL struct tally tally;

/* Counts the allocation, or changes nothing and returns false. */
static ALWAYS_INLINE bool tally_allocation(size_t size, size_t footprint, size_t stratum)
{
	if (LIKELY(!ARCH_COUNT_DOWN(tally.until_report, size))) {
		if (LIKELY(!ARCH_COUNT_DOWN_AT(tally.until_sample, stratum, footprint))) {
			tally.allocations++;
			tally.footprint += footprint;
			return true;
		}
		tally.until_sample[stratum] += (int32_t)footprint;
	}
	tally.until_report += (int64_t)size;
	return false;
}

/* Puts an allocation that tally_allocation() refused in the totals. With no batch open, the countdown stays at zero. */
static ALWAYS_INLINE void tally_add_slowly(size_t size, bool in_batch)
{
	tally.allocations++;
	if (in_batch)
		tally.until_report -= (int64_t)size;
	else
		tally.bytes_at_report += size;
}

/* For an allocation that is in the totals, and whose footprint the caller books. */
static inline void tally_note_recorded(size_t size)
{
	tally.allocations_known++;
	tally.bytes_known += size;
}

/* Brings the next report nearer, without counting anything. */
static inline void tally_hasten(size_t bytes)
{
	tally.until_report -= (int64_t)bytes;
	tally.bytes_at_report -= bytes;
}

/* Counts the free. False if it is time to report. */
static ALWAYS_INLINE bool tally_free(size_t footprint)
{
	tally.frees++;
	return LIKELY(!ARCH_COUNT_DOWN(tally.freed_until_report, footprint));
}

static inline uint64_t tally_bytes(const struct tally *counts)
{
	return counts->bytes_at_report - (uint64_t)counts->until_report;
}

/* Since the last report. */
static inline int64_t tally_growth(const struct tally *counts)
{
	return (int64_t)counts->footprint - (counts->freed_at_report - counts->freed_until_report);
}

/* Once what it has counted is booked elsewhere. */
static inline void tally_clear(void)
{
	tally.allocations_known = tally.allocations;
	tally.bytes_known = tally_bytes(&tally);
	tally.freed_at_report = tally.freed_until_report;
	tally.footprint = tally.frees = 0;
}

/* Starts both countdowns anew, and keeps what they have counted. */
static inline void tally_wind_up(int64_t batch)
{
	tally.bytes_at_report += (uint64_t)(batch - tally.until_report);
	tally.freed_at_report += batch - tally.freed_until_report;
	tally.until_report = tally.freed_until_report = batch;
}

#endif
