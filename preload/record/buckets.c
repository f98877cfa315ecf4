#include "record/buckets.h"

#include "os/pool.h"

#include <string.h>
#include <sys/param.h>

/* Stops if they crowd. */
static bool copy_blocks(struct buckets *to, const struct buckets *from)
{
	for (const struct bucket *bucket = from->first; bucket < from->first + from->length; bucket++)
		for (int i = 0; i < BUCKET_BLOCKS; i++)
			if (bucket->tags[i] &&
			    buckets_are_crowded(
				    to, buckets_put(to, bucket->tags[i], bucket->entries[i], bucket->weights[i])))
				return false;
	return true;
}

static bool rebuild(struct buckets *table, uint32_t length, uint32_t spread)
{
	struct buckets fresh = { pool_take(length * sizeof(struct bucket)), spread, .length = (uint16_t)length };

	if (!fresh.first)
		return false;
	while (!copy_blocks(&fresh, table)) {
		memset(fresh.first, 0, length * sizeof(struct bucket));
		fresh.spread = BUCKETS_SCATTERED;
		fresh.blocks = 0;
	}
	pool_give(table->first, table->length * sizeof(struct bucket));
	*table = fresh;
	return true;
}

NOINLINE bool buckets_grow(struct buckets *table, uint32_t expected_blocks)
{
	size_t length = howmany(expected_blocks, BUCKET_BLOCKS - 1);

	if (length <= table->length)
		length = table->length + 1;
	return rebuild(table, (uint32_t)(pool_round_up(length * sizeof(struct bucket)) / sizeof(struct bucket)),
		       BUCKETS_ORDERED);
}

NOINLINE bool buckets_scatter(struct buckets *table)
{
	return rebuild(table, table->length, BUCKETS_SCATTERED);
}
