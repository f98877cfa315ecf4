/* The calling-context tree, shared by all threads. It only grows, and needs no lock: a node's children form a digital
 * search tree, in which the bits of a frame's hash choose the way down.
 * Context: anywhere. */
#ifndef PROF_TREE_H
#define PROF_TREE_H

#include "file/arena.h"
#include "os/random.h"

/* The use of raw_node.links. The first two lead to siblings, and the last two are for record/rows.h. */
enum { TREE_CHILDREN = 2, TREE_ROWS, TREE_ROW_LINKS = 2 };

extern HIDDEN uint32_t tree_top; /* the root's first child */

uint32_t tree_add(struct series *nodes, uint32_t *link, uint32_t parent, uint64_t frame);

/* Finds or adds the node. Gives `parent` if the file cannot grow. */
static inline uint32_t tree_child(struct series *nodes, uint32_t parent, uint64_t frame)
{
	uint32_t *link = parent ? &((struct raw_node *)arena_at(parent))->links[TREE_CHILDREN] : &tree_top;

	for (uint64_t way = frame * GOLDEN_RATIO;; way <<= 1) {
		uint32_t ref = LOAD(*link);

		if (UNLIKELY(!ref) && !(ref = tree_add(nodes, link, parent, frame)))
			return parent;

		struct raw_node *node = arena_at(ref);

		if (node->frame == frame)
			return ref;
		link = &node->links[way >> 63];
	}
}

static inline uint32_t tree_note(struct series *nodes, uint32_t parent, enum raw_note note)
{
	return tree_child(nodes, parent, raw_frame(RAW_TAG_NOTE, 0, note));
}

#endif
