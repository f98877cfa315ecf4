/* Finds the blocks that are due for a visit, through a list of the regions that may have some.
 * Context: as record/blocks.h. */
#ifndef PROF_SWEEP_H
#define PROF_SWEEP_H

#include "record/blocks.h"

struct region;

/* Visits the blocks that are new or unsure, or young and due to be old. No visited block can be freed meanwhile.
 * The visitor may change `row` and `stage`. One thread at a time. */
void sweep_due_blocks(uint32_t now, blocks_visitor *visitor, void *context);

/* The region, whose lock is held, has got a new block. */
void sweep_note_news(struct region *region, uint64_t number);

void sweep_forget(void); /* after fork */

#endif
