#include "record/census.h"

#include "os/proc.h"
#include "record/crowd.h"
#include "record/summit.h"
#include "record/sweep.h"
#include "record/vtables.h"

#include <sys/param.h>

static constexpr uint64_t SHORTEST_INTERVAL_NS = 10 * NS_PER_MS;

enum {
	MOST_INTERVALS_PER_RUN = 100,
	FEWEST_INTERVALS_PER_RUN = 12,
	INTERVAL_PER_PAUSE = 500,
	MOVE_BITS = 5,
	SMALL_HEAP = 256 << 10,
	LARGE_BLOCK = 16 << 10,
};

uint64_t census_next_poll_ns;

static struct state {
	struct lock lock;
	uint64_t interval_ns, due_ns;
	uint32_t requests_served;
	struct series records, marks;
} state;

/* Blocks of one row mostly make the same move, so it is booked once for the lot. */
struct move {
	uint32_t from, to, type;
	uint32_t old;
	int32_t blocks;
	int64_t bytes;
};

struct sweep {
	struct slot *slot;
	uint32_t now;
	struct move moves[1 << MOVE_BITS];
};

void census_start(uint64_t interval_ns)
{
	uint64_t first_ns = sys_clock_ns(CLOCK_MONOTONIC_COARSE) + (interval_ns ?: SHORTEST_INTERVAL_NS);

	state = (struct state){ .interval_ns = interval_ns, .due_ns = first_ns };
	census_next_poll_ns = 0;
}

static void book_move(struct rows *rows, const struct move *move)
{
	uint32_t from = move->blocks ? rows_own_twin(rows, move->from) : 0;

	if (from) {
		rows_change_live(rows, from, &header->heap, -move->bytes, -move->blocks);
		rows_change_live(rows, move->to, &header->heap, move->bytes, move->blocks);
	}
}

/* A large or sampled block often sets off the very sweep that finds it, before its constructor has run. */
static bool may_be_unfinished(const struct sweep *sweep, const struct block *block)
{
	return block->stage == BLOCK_NEW &&
	       (block->size >= LARGE_BLOCK || block->address == sweep->slot->heap.last_block);
}

static NOINLINE void begin_move(struct rows *rows, struct move *move, uint32_t from, uint32_t type, bool old)
{
	struct raw_key key = rows_key_moved(row_at(from)->key, type, old);

	book_move(rows, move);
	*move = (struct move){ .from = from,
			       .to = header->full_errno ? rows_existing(rows, key) : rows_find(rows, key),
			       .type = type,
			       .old = old };
}

/* A block is read when new and when it turns old, and in the sweep after the first if that one may have been early. */
static ALWAYS_INLINE void classify(struct block *block, void *context)
{
	struct sweep *sweep = context;
	uint32_t type = vtables_read(&sweep->slot->walker.nodes, block->address, block->size);
	bool old = block_has_aged(block->birth, sweep->now);
	bool stays = !old && type == (block->stage == BLOCK_NEW ? 0 : row_at(block->row)->key.detail);

	block->stage = old ? BLOCK_OLD : may_be_unfinished(sweep, block) ? BLOCK_UNSURE : BLOCK_YOUNG;
	if (stays)
		return;

	struct move *move = &sweep->moves[(block->row + old) * (uint32_t)(GOLDEN_RATIO >> 32) >> (32 - MOVE_BITS)];

	if (move->from != block->row || move->type != type || move->old != old)
		begin_move(&sweep->slot->rows, move, block->row, type, old);
	if (move->to) {
		move->bytes += (int64_t)(block->size * block->weight);
		move->blocks += (int32_t)block->weight;
		block->row = move->to;
	}
}

static FLATTEN NOINLINE void sweep_blocks(struct slot *slot)
{
	struct sweep sweep = { .slot = slot, .now = block_clock(sys_clock_ns(CLOCK_MONOTONIC_COARSE)) };

	vtables_begin();
	sweep_due_blocks(sweep.now, classify, &sweep);
	for (size_t i = 0; i < 1 << MOVE_BITS; i++)
		book_move(&slot->rows, &sweep.moves[i]);
}

void census_sweep(struct slot *slot)
{
	if (!lock_take(&state.lock))
		return;
	sweep_blocks(slot);
	lock_release(&state.lock);
}

void census_read_usage(struct raw_usage *usage)
{
	proc_usage(usage);
	usage->time_ns = arena_elapsed_ns();
}

static void write_census(struct slot *slot)
{
	const struct level level = heap_thread_level(&slot->heap);
	struct raw_census census = { .number = header->census_count + 1,
				     .threads_alive = header->threads_alive,
				     .usage = header->latest,
				     .heap = (uint64_t)crowd_correct(level_bytes(&level)),
				     .heap_usable = (uint64_t)crowd_correct(level_footprint(&level)),
				     .mapped = (uint64_t)header->mapped.now,
				     .own_rss = header->own_rss,
				     .due_ms = header->census_due_ms };

	if ((int64_t)census.heap == header->heap.peak) /* still the peak, and now with the types of its last blocks */
		summit_reach(header->heap.peak);
	slot_publish_totals(slot, &tally);
	slots_sum_totals(&census.bytes, &census.allocations);
	if (proc_resident(&census.rss, &census.file_rss))
		census.file_rss -= MIN(census.file_rss, arena_size());
	if (series_append(&state.records, RAW_CENSUS, &census, sizeof(census)))
		PUBLISH(header->census_count, census.number);
	else
		arena_count_loss(RAW_LOSS_CENSUSES);
}

static void refresh_header(void)
{
	census_read_usage(&header->latest);
	header->own_rss = sys_own_memory;
}

/* Gives the CPU time that it took. */
static uint64_t take(struct slot *slot)
{
	uint64_t start_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	sweep_blocks(slot);
	refresh_header();
	write_census(slot);

	uint64_t pause_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;

	header->census_ns += pause_ns;
	header->census_pauses++;
	header->longest_census_ns = MAX(header->longest_census_ns, pause_ns);
	return pause_ns;
}

static void write_mark(const struct raw_mark *mark)
{
	if (!series_append(&state.marks, RAW_MARK, mark, sizeof(*mark)))
		arena_count_loss(RAW_LOSS_CENSUSES);
}

static void collect_mail(struct raw_control *control)
{
	for (int i = 0; i < RAW_MAIL_SLOTS && control->mail_taken != LOAD(control->mail_sent); i++) {
		write_mark(&control->mail[control->mail_taken % RAW_MAIL_SLOTS]);
		PUBLISH(control->mail_taken, control->mail_taken + 1);
	}
}

/* Censuses thin out until they cost next to nothing, but never so far that the curve is lost. */
static uint64_t paced_interval(uint64_t pause_ns)
{
	uint64_t run_ns = header->latest.time_ns;
	uint64_t affordable_ns = MIN(pause_ns * INTERVAL_PER_PAUSE, run_ns / FEWEST_INTERVALS_PER_RUN);

	return MAX(MAX(affordable_ns, run_ns / MOST_INTERVALS_PER_RUN), SHORTEST_INTERVAL_NS);
}

static void serve(struct slot *slot, uint64_t now_ns)
{
	struct raw_control *control = &header->control;
	uint32_t requests = LOAD(control->census_requests);
	bool due = now_ns >= state.due_ns;
	uint64_t pause_ns = 0;

	collect_mail(control);
	if (requests != state.requests_served || (due && !(control->switches & RAW_CENSUS_OFF)))
		pause_ns = take(slot);
	else if (due)
		refresh_header();
	state.requests_served = requests;
	if (counting_is_paused())
		__atomic_or_fetch(&header->flags, RAW_WAS_PAUSED, __ATOMIC_RELAXED);
	if (due)
		state.due_ns = state.interval_ns ? MAX(state.due_ns + state.interval_ns, now_ns + state.interval_ns / 2)
						 : now_ns + paced_interval(pause_ns);
	header->census_due_ms = (uint32_t)((state.due_ns - header->start_monotonic_ns) / NS_PER_MS);
	census_next_poll_ns = MIN(state.due_ns, now_ns + SHORTEST_INTERVAL_NS);
}

NOINLINE void census_poll_now(struct slot *slot, uint64_t now_ns)
{
	if (!lock_try(&state.lock))
		return;
	if (!lock_in_tick) {
		serve(slot, now_ns);
	} else if (arena_hold()) {
		serve(slot, now_ns);
		arena_let_go();
	}
	lock_release(&state.lock);
}

void census_take(struct slot *slot)
{
	if (!lock_take(&state.lock))
		return;
	take(slot);
	lock_release(&state.lock);
}

/* A process too short for any census gets none now: reading /proc would be a tenth of what we cost it. */
void census_finish(struct slot *slot)
{
	if (!lock_take(&state.lock))
		return;
	if (!(header->control.switches & RAW_CENSUS_OFF) && (header->census_count || header->heap.peak > SMALL_HEAP)) {
		take(slot);
	} else {
		sweep_blocks(slot);
		refresh_header();
	}
	lock_release(&state.lock);
}

void census_mark(const char *label)
{
	struct raw_mark mark = { .time_ns = arena_elapsed_ns() };
	size_t length = strnlen(label, sizeof(mark.label) - 1);

	while (length && (label[length] & 0xc0) == 0x80) /* not in the middle of a UTF-8 character */
		length--;
	memcpy(mark.label, label, length);
	if (!lock_take(&state.lock))
		return;
	write_mark(&mark);
	lock_release(&state.lock);
}
