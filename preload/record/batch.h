/* How far a thread's view of the heap may run ahead of the shared one. This bounds the error of the peak.
 * Context: anywhere.
 *
 * Many threads that each kept a whole batch to themselves would hide much of a small heap, so they share one. But
 * reports take a lock, so a thread that makes many of them goes back to a whole batch until it has run for a while. */
#ifndef PROF_BATCH_H
#define PROF_BATCH_H

#include <stdint.h>

enum { BATCH_BYTES = 16 << 10 };

/* Starts as zeros. */
struct leeway {
	int64_t bytes; /* the net change that may go unreported */
	uint32_t recent_reports;
};

/* How many bytes a tally may count before the slow path looks at it. */
int64_t batch_size(void);

/* About the most that other threads may have left unreported, in their tallies and their slots. */
int64_t batch_most_hidden(void);

/* With several threads, growth beyond the peak by this much need not be reported. */
int64_t batch_unseen_growth(void);

void batch_note_report(struct leeway *leeway);
void batch_note_tick(struct leeway *leeway);

#endif
