#include "record/ledger.h"

#include <sys/prctl.h>

static uint32_t new_record(const struct slot *slot)
{
	struct raw_thread record = { .tid = slot->tid, .node = slot->walker.base, .start_ns = arena_elapsed_ns() };

	memcpy(record.name, slot->name, sizeof(record.name));

	/* Its counters are hot, so it gets cache lines of its own. */
	return arena_add_record(RAW_THREAD, &record, sizeof(record));
}

static uint32_t shared_record(struct slot *slot)
{
	uint32_t *known = slot->shared_records;

	for (; known < slot->shared_records + SLOT_SHARED_RECORDS - 1 && *known; known++)
		if (strcmp(((const struct raw_thread *)arena_at(*known))->name, slot->name) == 0)
			return *known;
	if (!*known) {
		if (known == slot->shared_records + SLOT_SHARED_RECORDS - 1)
			strcpy(slot->name, "(other names)");
		*known = new_record(slot);
	}
	return *known;
}

bool ledger_attach(struct slot *slot)
{
	uint32_t ref = slot->shares_record ? shared_record(slot) : new_record(slot);

	if (!ref && !(ref = slot->thread))
		return false;

	struct raw_thread *old = slot->record, *record = arena_at(ref);

	slot->earlier_bytes += (old ? old->bytes : 0) - record->bytes;
	slot->earlier_allocations += (old ? old->allocations : 0) - record->allocations;
	slot->thread = ref;
	slot->record = record;
	slot->record->threads++;
	slot->record->end_ns = 0;
	slot->bytes_offset = slot->record->bytes - tally_bytes(&tally);
	slot->allocations_offset = slot->record->allocations - tally.allocations;
	slot->cpu_offset = slot->record->cpu_ns - sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	return true;
}

void ledger_rename(struct slot *slot, const char *name)
{
	memcpy(memset(slot->name, 0, SLOT_NAME_SIZE), name, strnlen(name, SLOT_NAME_SIZE - 1));
	if (slot->shares_record && slot->record->threads > 1)
		PUBLISH(slot->renamed, true); /* only the thread itself can change records */
	else
		memcpy(slot->record->name, slot->name, SLOT_NAME_SIZE);
}

void ledger_catch_up_with_name(struct slot *slot)
{
	char name[SLOT_NAME_SIZE] = "";

	if (sys(prctl, PR_GET_NAME, name) == 0 && strcmp(name, slot->name) != 0)
		ledger_rename(slot, name);
}
