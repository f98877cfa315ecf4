#include "record/rows.h"

#include "os/pool.h"

enum { FIRST_BUCKETS = 64, ROWS_PER_DEPTH = 16 };

static void link_row(struct rows *rows, uint32_t ref)
{
	uint32_t *bucket = rows_bucket(rows, row_at(ref)->key);

	row_at(ref)->own[ROW_NEXT] = *bucket;
	*bucket = ref;
}

/* Without memory the chains just get longer. */
static void add_buckets(struct rows *rows)
{
	uint32_t *old = rows->buckets;
	size_t old_size = old ? (size_t)rows->mask + 1 : 0, size = old ? 2 * old_size : FIRST_BUCKETS;
	uint32_t *buckets = pool_take(size * sizeof(*buckets));

	if (!buckets)
		return;
	rows->buckets = buckets;
	rows->mask = (uint32_t)(size - 1);
	for (size_t i = 0; i < old_size; i++) {
		for (uint32_t ref = old[i], next; ref; ref = next) {
			next = row_at(ref)->own[ROW_NEXT];
			link_row(rows, ref);
		}
	}
	pool_give(old, old_size * sizeof(*old));
}

static bool hang_on_node(uint32_t node, uint32_t ref)
{
	for (int i = 0; node && i < TREE_ROW_LINKS; i++) {
		uint32_t *link = &rows_on_node(node)[i], none = 0;

		if (!LOAD(*link) &&
		    __atomic_compare_exchange_n(link, &none, ref, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
			return true;
	}
	return false;
}

static uint32_t append(struct rows *rows, struct raw_key key)
{
	const struct raw_row row = { .key = key, .own[ROW_OWNER] = rows->owner };

	if (rows->hashed >= rows->mask)
		add_buckets(rows);

	uint32_t ref = rows->buckets ? series_append(&rows->records, RAW_ROW, &row, sizeof(row)) : 0;

	if (ref && !hang_on_node(key.node, ref)) {
		link_row(rows, ref);
		rows->hashed++;
	}
	rows->count += ref != 0;
	return ref;
}

static uint32_t parent_of(uint32_t node)
{
	return ((const struct raw_node *)arena_at(node))->parent;
}

/* The last room in a full file goes to ever shorter stacks, so that the outermost callers are sure of a row. */
static uint32_t charge_a_caller(struct rows *rows, struct raw_key key)
{
	uint64_t affordable_depth = arena_room_left() / (ROWS_PER_DEPTH * sizeof(struct raw_row)) + 1, depth = 0;

	arena_count_loss(RAW_LOSS_STACKS);
	if (key.measure == RAW_HEAP)
		key.kind = key.size_class = key.detail = 0;
	for (uint32_t node = key.node; node; node = parent_of(node))
		depth++;
	for (;; key.node = parent_of(key.node), depth--) {
		uint32_t ref = rows_existing(rows, key);

		if (ref || (depth <= affordable_depth && (ref = append(rows, key))) || !key.node)
			return ref;
	}
}

static NOINLINE uint32_t add(struct rows *rows, struct raw_key key)
{
	uint32_t ref = header->full_errno ? 0 : append(rows, key);

	return ref ?: charge_a_caller(rows, key);
}

NOINLINE uint32_t rows_find(struct rows *rows, struct raw_key key)
{
	return rows_existing(rows, key) ?: add(rows, key);
}

NOINLINE uint32_t rows_find_twin(struct rows *rows, uint32_t ref, struct twin *twin)
{
	uint32_t own = rows_find(rows, row_at(ref)->key);

	if (own)
		*twin = (struct twin){ ref, own };
	return own;
}

NOINLINE void rows_save_history(struct rows *rows, uint32_t ref, uint32_t census)
{
	struct raw_row *row = row_at(ref);
	const struct raw_history held = { .row = ref, .census = row->census + 1, .live = row->live };

	if (row->live || row->own[ROW_OWNER] & ROW_HAD_LIVE) {
		if (!series_append(&rows->history, RAW_HISTORY, &held, sizeof(held)))
			arena_count_loss(RAW_LOSS_CENSUSES);
		row->own[ROW_OWNER] = rows->owner | (row->live ? ROW_HAD_LIVE : 0);
	}
	PUBLISH(row->census, census);
}
