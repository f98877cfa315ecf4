#include "record/rows.h"

#include "os/pool.h"

enum { FIRST_BUCKETS = 64, FARTHEST_CALLER = 64 };

static void link_row(struct rows *rows, uint32_t ref)
{
	uint32_t *bucket = rows_bucket(rows, &row_at(ref)->key);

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

static uint32_t nearest_caller(const struct rows *rows, struct raw_key key)
{
	uint32_t ref = 0;

	arena_count_loss(RAW_LOSS_STACKS);
	for (int steps = 0; !ref && key.node && steps < FARTHEST_CALLER; steps++) {
		key.node = ((const struct raw_node *)arena_at(key.node))->parent;
		ref = rows_existing(rows, &key);
	}
	return ref;
}

uint32_t rows_add(struct rows *rows, struct raw_key key)
{
	const struct raw_row row = { .key = key, .own[ROW_OWNER] = rows->owner };

	if (rows->count >= rows->mask)
		add_buckets(rows);

	uint32_t ref = rows->buckets ? series_append(&rows->records, RAW_ROW, &row, sizeof(row)) : 0;

	if (!ref)
		return nearest_caller(rows, key);
	link_row(rows, ref);
	rows->count++;
	return ref;
}

void rows_save_history(struct rows *rows, uint32_t ref, uint32_t census)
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
