/* The wait that a thread is in. Its row says since when, so that a profile shows a wait that never ends.
 * Context: anywhere, on the slot's own thread. */
#ifndef PROF_WAITING_H
#define PROF_WAITING_H

#include "record/rows.h"

struct waiting {
	uint32_t row;
	uint64_t cpu_ns;	/* that ticks have seen since it began */
	uintptr_t clock_reader; /* where on the stack a hook is reading the clock, or 0 */
};

/* The clock's code is not ours, but its time is. A handler of the program's would run further down the stack. */
static inline bool waiting_reads_clock(const struct waiting *waiting, uintptr_t sp)
{
	return waiting->clock_reader - sp < 512;
}

/* The caller records the wait, or it was none. */
static inline void waiting_forget(struct waiting *waiting)
{
	uint32_t row = __atomic_exchange_n(&waiting->row, 0, __ATOMIC_RELAXED);

	if (row)
		PUBLISH(row_at(row)->waiting_since_ns, 0);
}

static inline void waiting_begin(struct waiting *waiting, uint32_t row)
{
	waiting_forget(waiting);
	*waiting = (struct waiting){ .row = row };
	if (row)
		PUBLISH(row_at(row)->waiting_since_ns, arena_elapsed_ns());
}

/* A thread that keeps running has left its wait by longjmp. */
static inline void waiting_tick(struct waiting *waiting, uint64_t weight_ns)
{
	if (UNLIKELY(waiting->row) && (waiting->cpu_ns += weight_ns) > 20 * NS_PER_MS)
		waiting_forget(waiting);
}

/* The thread was cancelled in it. */
static inline void waiting_cut_short(struct waiting *waiting)
{
	if (!waiting->row)
		return;

	struct raw_row *row = row_at(waiting->row);
	uint64_t since_ns = row->waiting_since_ns;

	waiting_forget(waiting);
	row->amount += since_ns ? arena_elapsed_ns() - since_ns : 0;
	row->count++;
}

#endif
