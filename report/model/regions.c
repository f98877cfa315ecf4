/* Places a region among inlined functions.
 *
 * The library knows only real frames, and puts a region below the one that it lies in. Of the functions inlined at that
 * frame's address, those that were already running at the region's entry belong above it, and the others below. So we
 * keep, for each region, a trie of the chains of inlined calls that led to its entries. */
#include "model/load.h"

/* Region names and inlined calls share the trie. A step is a function, or the line of its call of the next. */
static uint32_t grow(struct map *trie, uint32_t at, uint32_t step)
{
	return map_intern(trie, map_pair(at, step), trie->count);
}

static const struct frame *frame_of(const struct loader *loader, struct place place, uint32_t index)
{
	return &loader->profile->frames.items[loader->place_frames.items[place.first + index]];
}

static void note_call(struct merge *merge, uint32_t root, uint64_t word)
{
	uint32_t index = centres_place(merge, word), at = root;
	struct place place = merge->loader->places.items[index];

	for (uint32_t i = 0; place.count > 1 && i < place.count; i++) {
		const struct frame *frame = frame_of(merge->loader, place, i);

		at = grow(&merge->entries, grow(&merge->entries, at, frame->centre), frame->line);
	}
}

/* A region may outlive the function that entered it, so every caller counts. */
static void note_entry(struct merge *merge, struct map *seen, uint32_t node)
{
	const struct raw_node *nodes = merge->recording.nodes.items;
	uint32_t root = grow(&merge->entries, NONE, (uint32_t)raw_frame_value(nodes[node].frame));

	for (; node && map_get(seen, map_pair(root, node)) == NONE; node = nodes[node].parent) {
		map_set(seen, map_pair(root, node), 0);
		if (raw_frame_tag(nodes[node].frame) == RAW_TAG_CALL)
			note_call(merge, root, nodes[node].frame);
	}
}

void regions_note_entries(struct merge *merge)
{
	struct map seen = {};

	vec_each(row, &merge->recording.rows)
		if (row->key.measure == RAW_ENTRIES)
			note_entry(merge, &seen, row->key.node);
	map_free(&seen);
}

uint32_t regions_frames_above(const struct merge *merge, uint64_t region, struct place place)
{
	uint32_t at = map_get(&merge->entries, map_pair(NONE, (uint32_t)raw_frame_value(region))), count = 0;

	for (; at != NONE && count < place.count; count++) {
		const struct frame *frame = frame_of(merge->loader, place, count);

		at = map_get(&merge->entries, map_pair(at, frame->centre));
		if (at == NONE)
			break;
		at = map_get(&merge->entries, map_pair(at, frame->line));
	}
	return count ?: 1;
}
