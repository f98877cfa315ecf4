/* Everything that we keep for one thread, and the thread's record in the profile. A dead thread's slot is used again,
 * with its rows, so a run's size follows the number of threads alive at once.
 * Context: anywhere, but never twice at once on one thread. */
#ifndef PROF_SLOT_H
#define PROF_SLOT_H

#include "os/timer.h"
#include "record/batch.h"
#include "record/budget.h"
#include "record/level.h"
#include "record/rows.h"
#include "record/sampler.h"
#include "record/waiting.h"
#include "stack/repeats.h"

#include <pthread.h>

enum { SLOT_SHARED_RECORDS = 16, SLOT_NAME_SIZE = sizeof(((struct raw_thread *)0)->name) };

/* What the heap's slow path remembers between calls. */
struct heap_thread {
	struct level unreported;
	int64_t batch;	     /* what the tally's countdowns start from */
	int64_t most_hidden; /* by other threads, when the batch was chosen */
	uint32_t threads;    /* alive then */
	struct leeway leeway;
	int64_t headroom;	       /* growth that would make a new peak */
	int64_t live, followed_blocks; /* of the whole heap, at the last report */
	int64_t most_blocks;	       /* at any review that lacked samples, since the peak */
	int64_t reported;	       /* the net of all that it has reported */
	int64_t lowest, highest;       /* of its own net, since that last fell */
	bool lacks_samples;
	bool stopped;		  /* samples no more */
	struct spending reviewed; /* running totals at the last review */
	uint64_t samples;
	uintptr_t last_block; /* for telling temporaries */
	uint64_t last_allocation;
};

/* Adds what the thread's tally has counted since it was last emptied. */
static inline void heap_thread_add_tally(const struct tally *counts, struct level *change)
{
	int64_t made = (int64_t)(counts->allocations - counts->allocations_known);
	int64_t slack = (int64_t)(counts->footprint - (tally_bytes(counts) - counts->bytes_known));

	level_add_others(change, made, (int64_t)counts->frees, tally_growth(counts),
			 made ? (double)slack / (double)made : 0);
}

/* The whole heap, as the calling thread sees it. */
static inline struct level heap_thread_level(const struct heap_thread *heap)
{
	struct level change = heap->unreported;

	heap_thread_add_tally(&tally, &change);
	return level_with(&change);
}

struct slot {
	struct raw_thread *record;
	uint32_t thread;				       /* the record's ref */
	uint64_t bytes_offset, allocations_offset, cpu_offset; /* the record's totals, less this thread's own counts */
	struct rows rows;
	struct heap_thread heap;
	struct walker walker;
	struct repeats repeats;
	struct timer timer;
	uint64_t postponed_ns; /* of ticks that met a busy lock */
	uint32_t ancestors;    /* creating threads whose stacks are above this one's */
	struct waiting waiting;
	uint32_t unseen_regions; /* entered, but not recorded */
	bool ending;		 /* or not begun: others pass it over */
	const struct tally *tally;
	const bool *busy; /* whether the thread is inside the profiler */
	uint32_t tid;

	/* slot.c's and ledger.c's own */
	struct slot *next_ending;
	uint64_t earlier_bytes, earlier_allocations; /* all that this slot has counted, less what `record` shows */
	pthread_t handle;
	uint32_t shared_records[SLOT_SHARED_RECORDS];
	bool shares_record, renamed;
	char name[SLOT_NAME_SIZE];

	struct sampler sampler;
	struct slot *next; /* must be last */
};

/* A slot for the calling thread, with its record; null if there is no room. */
struct slot *slot_take(uint32_t base, const bool *busy);

/* The thread is about to end. It may go on using the slot, which is reused only once the kernel says it is gone. */
void slot_end(struct slot *slot);

void slot_publish_cpu(struct slot *slot);
void slots_publish_totals(void);
void slots_sum_totals(uint64_t *bytes, uint64_t *allocations); /* of all threads, as published */
void slots_rename(struct slot *own, pthread_t thread, const char *name);

/* Visits the slots of threads that have not ended. None can end meanwhile. False if the lock cannot be had. */
bool slots_each(void (*visit)(struct slot *slot, void *context), void *context);

/* In a forked child, the one thread keeps its slot, if it had one, and needs a record once there is a file. */
void slots_after_fork(struct slot *own);

/* Makes the slot the calling thread's, with a record. False if the file has no room for one. */
bool slot_occupy(struct slot *slot, const bool *busy);

static inline bool counting_is_paused(void)
{
	return (header->control.switches & (RAW_TICKS_OFF | RAW_CENSUS_OFF)) == (RAW_TICKS_OFF | RAW_CENSUS_OFF);
}

/* Copies the exact totals to the file. */
static inline void slot_publish_totals(struct slot *slot, const struct tally *counts)
{
	if (UNLIKELY(counting_is_paused())) {
		slot->bytes_offset = slot->record->bytes - tally_bytes(counts);
		slot->allocations_offset = slot->record->allocations - counts->allocations;
	}
	slot->record->bytes = slot->bytes_offset + tally_bytes(counts);
	slot->record->allocations = slot->allocations_offset + counts->allocations;
}

#endif
