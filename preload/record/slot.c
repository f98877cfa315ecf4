#include "record/slot.h"

#include "os/proc.h"
#include "record/ledger.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>

enum { OWN_RECORDS = 128, MOST_PROBES = 4, TOUCHED_BYTES = 8 * ARCH_PAGE };

THREAD_LOCAL struct tally tally;

static struct {
	struct lock lock;
	struct slot *all, *probed;
	struct slot *first_ending, *last_ending;
	uint32_t count, renames;
	bool spare_taken;
} slots;

static void set_up(struct slot *slot)
{
	walker_init(&slot->walker, (struct walk_lists *)(slot + 1), (char *)slot - WALK_WORK_STACK);
}

/* Spares `next`, which others follow without the lock. */
static void clear(struct slot *slot)
{
	uint32_t owner = slot->rows.owner;

	memset(slot, 0, offsetof(struct slot, next));
	slot->ending = true;
	slot->rows.owner = owner;
	set_up(slot);
	slot->walker.has_steps = true; /* they name nodes of another file */
}

/* One piece of memory: a guard page, the work stack, the slot, and the walker's lists. The spare is for a thread
 * that starts when the address space is full, so that its totals are not lost. */
static struct slot *new_slot(void)
{
	enum { SIZE = (ARCH_PAGE + WALK_WORK_STACK + sizeof(struct slot) + sizeof(struct walk_lists)) / ARCH_PAGE + 1 };
	static BULKY alignas(ARCH_PAGE) char spare[SIZE][ARCH_PAGE];
	char *memory = sys_map(sizeof(spare));

	if (!memory && !__atomic_exchange_n(&slots.spare_taken, true, __ATOMIC_RELAXED))
		memory = spare[0];
	if (!memory)
		return nullptr;
	sys(mprotect, memory, ARCH_PAGE, PROT_NONE);
	ADD(sys_own_memory, TOUCHED_BYTES);

	struct slot *slot = (void *)(memory + ARCH_PAGE + WALK_WORK_STACK);

	slot->ending = true;
	slot->rows.owner = ADD(slots.count, 1);
	set_up(slot);
	slot->next = LOAD(slots.all);
	while (!__atomic_compare_exchange_n(&slots.all, &slot->next, slot, true, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
		continue;
	return slot;
}

static void queue_as_ending(struct slot *slot)
{
	slot->ending = true;
	slot->next_ending = nullptr;
	*(slots.first_ending ? &slots.last_ending->next_ending : &slots.first_ending) = slot;
	slots.last_ending = slot;
}

static void count_alive(int change)
{
	uint64_t now = arena_elapsed_ns();

	header->thread_life_ns += header->threads_alive * (now - header->threads_changed_ns);
	header->threads_changed_ns = now;
	header->threads_alive += (uint32_t)change;
	header->threads_created += change > 0;
	header->most_threads_alive = MAX(header->most_threads_alive, header->threads_alive);
	if (header->threads_alive > 1)
		__atomic_or_fetch(&header->flags, RAW_THREADED, __ATOMIC_RELAXED);
}

static void retire(struct slot *slot)
{
	timer_stop(&slot->timer);
	count_alive(-1);
	slot->record->end_ns = header->threads_changed_ns;
	queue_as_ending(slot);
}

/* A thread that we first saw while it was ending never tells us, so now and then we look. */
static void notice_silent_death(void)
{
	slots.probed = slots.probed && slots.probed->next ? slots.probed->next : LOAD(slots.all);
	if (slots.probed && !slots.probed->ending && proc_thread_is_gone(slots.probed->tid))
		retire(slots.probed);
}

static struct slot *unqueue_dead_slot(void)
{
	if (!slots.first_ending)
		notice_silent_death();
	for (int probes = 0; probes < MOST_PROBES && slots.first_ending; probes++) {
		struct slot *slot = slots.first_ending;

		slots.first_ending = slot->next_ending;
		if (!slot->tid) /* a thread of the process that we were forked from */
			clear(slot);
		if (!slot->tid || proc_thread_is_gone(slot->tid))
			return slot;
		queue_as_ending(slot);
	}
	return nullptr;
}

static struct slot *reusable_slot(void)
{
	if (!lock_take(&slots.lock))
		return nullptr;

	struct slot *slot = unqueue_dead_slot();

	lock_release(&slots.lock);
	return slot;
}

/* Only the last step takes the lock: a thread that slept on a page fault under it would queue up all others. */
bool slot_occupy(struct slot *slot, const bool *busy)
{
	uint32_t renames = LOAD(slots.renames);

	slot->renamed = false;
	slot->tid = (uint32_t)sys(gettid);
	slot->handle = pthread_self();
	slot->tally = &tally;
	slot->busy = busy;
	slot->shares_record = header->threads_created >= OWN_RECORDS;
	sys(prctl, PR_GET_NAME, slot->name);

	bool attached = ledger_attach(slot);

	if (!lock_take(&slots.lock))
		return false;
	if (attached) {
		slot->ending = false;
		count_alive(1);
		if (slots.renames != renames)
			ledger_catch_up_with_name(slot);
	} else {
		queue_as_ending(slot);
	}
	lock_release(&slots.lock);
	return attached;
}

struct slot *slot_take(uint32_t base, const bool *busy)
{
	struct slot *slot = reusable_slot() ?: new_slot();

	if (!slot)
		return nullptr;
	slot->walker.region_count = slot->unseen_regions = slot->ancestors = 0;
	slot->walker.stack_start = slot->walker.stack_end = slot->walker.deepest = 0;
	slot->heap.batch = slot->heap.headroom = slot->heap.most_blocks = slot->sampler.gap = 0;
	slot->heap.reviewed.bytes = slot->heap.last_block = 0;
	slot->heap.stopped = false;
	slot->heap.leeway = (struct leeway){};
	slot->postponed_ns = 0;
	walker_set_base(&slot->walker, base);
	return slot_occupy(slot, busy) ? slot : nullptr;
}

void slot_publish_cpu(struct slot *slot)
{
	slot->record->cpu_ns = slot->cpu_offset + sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	slot->record->deepest_stack = MAX(slot->record->deepest_stack, slot->walker.deepest);
	if (UNLIKELY(LOAD(slot->renamed))) {
		slot->renamed = false;
		slot_publish_totals(slot, &tally);
		slot->record->threads--;
		slot->record->end_ns = arena_elapsed_ns();
		ledger_attach(slot);
	}
}

void slot_end(struct slot *slot)
{
	waiting_cut_short(&slot->waiting);
	slot_publish_cpu(slot);
	if (!lock_take(&slots.lock))
		return;
	if (!slot->ending)
		retire(slot);
	lock_release(&slots.lock);
}

/* A thread that ended without telling us may have taken its variables with it. */
static bool is_still_there(const struct tally *counts)
{
	uintptr_t first = (uintptr_t)counts, last = (uintptr_t)&counts->bytes_known;

	return sys_readable(first) && (first / ARCH_PAGE == last / ARCH_PAGE || sys_readable(last));
}

bool slots_each(void (*visit)(struct slot *, void *), void *context)
{
	if (!lock_take(&slots.lock))
		return false;
	for (struct slot *slot = LOAD(slots.all); slot; slot = slot->next)
		if (!slot->ending && is_still_there(slot->tally))
			visit(slot, context);
	lock_release(&slots.lock);
	return true;
}

static void publish_totals(struct slot *slot, void *)
{
	slot_publish_totals(slot, slot->tally);
}

void slots_publish_totals(void)
{
	slots_each(publish_totals, nullptr);
}

void slots_sum_totals(uint64_t *bytes, uint64_t *allocations)
{
	*bytes = *allocations = 0;
	for (const struct slot *slot = LOAD(slots.all); slot; slot = slot->next) {
		const struct raw_thread *record = slot->record;

		*bytes += record ? slot->earlier_bytes + record->bytes : 0;
		*allocations += record ? slot->earlier_allocations + record->allocations : 0;
	}
}

void slots_rename(struct slot *own, pthread_t thread, const char *name)
{
	if (!lock_take(&slots.lock))
		return;

	struct slot *slot = pthread_equal(own->handle, thread) ? own : LOAD(slots.all);

	while (slot && (slot->ending || !pthread_equal(slot->handle, thread)))
		slot = slot->next;
	if (slot)
		ledger_rename(slot, name);
	else
		PUBLISH(slots.renames, slots.renames + 1);
	lock_release(&slots.lock);
}

void slots_after_fork(struct slot *own)
{
	slots.lock = (struct lock){};
	slots.first_ending = nullptr;
	for (struct slot *slot = LOAD(slots.all); slot; slot = slot->next) {
		slot->tid = 0;
		slot->record = nullptr;
		if (slot != own)
			queue_as_ending(slot);
	}
	memset(&tally, 0, sizeof(tally));
	if (own) {
		uintptr_t start = own->walker.stack_start, end = own->walker.stack_end;

		clear(own);
		own->walker.stack_start = start;
		own->walker.stack_end = end;
	}
}
