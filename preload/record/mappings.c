#include "record/mappings.h"

#include "os/lock.h"
#include "os/pool.h"
#include "record/ranges.h"

struct mapping {
	struct range range;
	uint64_t birth;
	uint32_t row; /* 0 if it is not counted */
	bool accessible;
};

static struct table {
	struct lock lock;
	struct range *root;
	uint64_t clock;
} table;

static struct mapping *first_within(uintptr_t start, uintptr_t end)
{
	struct range *range = start < end ? ranges_from(table.root, start) : nullptr;

	return range && range->start < end ? (struct mapping *)range : nullptr;
}

static int64_t size_of(const struct mapping *mapping)
{
	return (int64_t)(mapping->range.end - mapping->range.start);
}

static void change_live(struct slot *slot, uint32_t row, int64_t bytes, int32_t pieces)
{
	struct raw_gauge *gauge = &header->mapped;
	uint32_t own = row ? rows_own_twin(&slot->rows, row) : 0;

	if (own) {
		rows_change_live(&slot->rows, own, gauge, bytes, pieces);
		row_at(own)->died += bytes < 0 ? (uint64_t)-bytes : 0;
	}
	gauge->now += bytes;
	if (gauge->now > gauge->peak) {
		gauge->peak = gauge->now;
		gauge->peak_time_ns = arena_elapsed_ns();
		ADD(gauge->peak_epoch, 1);
	}
}

static void open_up(const struct mapping_call *call, struct mapping *mapping)
{
	struct slot *slot = call->slot;
	const struct raw_key key = { .node = walker_walk(&slot->walker, &call->caller, nullptr),
				     .thread = slot->thread,
				     .measure = RAW_MAPPED,
				     .kind = call->entry,
				     .size_class = rows_size_class((uint64_t)size_of(mapping)) };

	mapping->accessible = true;
	mapping->row = rows_find(&slot->rows, key);
	if (mapping->row && !counting_is_paused()) {
		row_at(mapping->row)->amount += (uint64_t)size_of(mapping);
		row_at(mapping->row)->count++;
	}
	change_live(slot, mapping->row, size_of(mapping), 1);
}

static void close_down(struct slot *slot, struct mapping *mapping)
{
	if (mapping->accessible)
		change_live(slot, mapping->row, -size_of(mapping), -1);
	mapping->accessible = false;
	mapping->row = 0;
}

static struct mapping *add(struct mapping content)
{
	struct mapping *mapping = pool_take(sizeof(*mapping));

	if (!mapping) {
		arena_count_loss(RAW_LOSS_BLOCKS);
		return nullptr;
	}
	*mapping = content;
	ranges_insert(&table.root, &mapping->range);
	return mapping;
}

/* Gives the upper part. Without memory for it, that part is no longer followed. */
static struct mapping *split(struct slot *slot, struct mapping *mapping, uintptr_t address)
{
	struct mapping rest = *mapping;

	rest.range.start = mapping->range.end = address;

	struct mapping *upper = add(rest);

	if (rest.accessible)
		change_live(slot, rest.row, upper ? 0 : -size_of(&rest), upper != nullptr);
	return upper;
}

/* Gives the part that the call applies to, as a mapping of its own; or null. */
static struct mapping *isolate(const struct mapping_call *call, struct mapping *mapping)
{
	if (mapping->range.end > call->end)
		split(call->slot, mapping, call->end);
	return mapping->range.start < call->start ? split(call->slot, mapping, call->start) : mapping;
}

static void release(const struct mapping_call *call, uint64_t clock)
{
	struct mapping *mapping;

	for (uintptr_t next = call->start; (mapping = first_within(next, call->end));) {
		next = mapping->range.end;
		if (mapping->birth > clock || !(mapping = isolate(call, mapping)))
			continue;
		close_down(call->slot, mapping);
		ranges_remove(&table.root, &mapping->range);
		pool_give(mapping, sizeof(*mapping));
	}
}

uint64_t mappings_clock(void)
{
	return LOAD(table.clock);
}

enum mapping_kind mappings_kind_at(uintptr_t address)
{
	if (!lock_take(&table.lock))
		return MAPPING_OTHER;

	const struct mapping *mapping = first_within(address, address + 1);
	enum mapping_kind kind = !mapping ? MAPPING_OTHER : mapping->accessible ? MAPPING_ACCESSIBLE : MAPPING_RESERVED;

	lock_release(&table.lock);
	return kind;
}

void mappings_map(const struct mapping_call *call, enum mapping_kind kind)
{
	if (!lock_take(&table.lock))
		return;
	release(call, table.clock);
	if (kind != MAPPING_OTHER) {
		struct mapping *mapping = add((struct mapping){ .range = { .start = call->start, .end = call->end },
								.birth = ADD(table.clock, 1) });

		if (mapping && kind == MAPPING_ACCESSIBLE)
			open_up(call, mapping);
	}
	lock_release(&table.lock);
}

void mappings_unmap(const struct mapping_call *call, uint64_t clock)
{
	if (!lock_take(&table.lock))
		return;
	release(call, clock);
	lock_release(&table.lock);
}

void mappings_protect(const struct mapping_call *call, bool accessible)
{
	struct mapping *mapping;

	if (!lock_take(&table.lock))
		return;
	for (uintptr_t next = call->start; (mapping = first_within(next, call->end));) {
		next = mapping->range.end;
		if (mapping->accessible == accessible || !(mapping = isolate(call, mapping)))
			continue;
		if (accessible)
			open_up(call, mapping);
		else
			close_down(call->slot, mapping);
	}
	lock_release(&table.lock);
}

void mappings_each(void (*visit)(uintptr_t, uintptr_t, uint32_t))
{
	const struct mapping *mapping;

	for (uintptr_t next = 0; (mapping = first_within(next, UINTPTR_MAX)); next = mapping->range.end)
		if (mapping->accessible)
			visit(mapping->range.start, mapping->range.end, mapping->row);
}

void mappings_forget(void)
{
	table = (struct table){};
}
