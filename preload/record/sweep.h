/* Finds the blocks that are due for a visit, through a list of the regions that may have some. See blocks_sweep().
 * Context: as record/blocks.h, whose private part this is. */
#ifndef PROF_SWEEP_H
#define PROF_SWEEP_H

#include "record/regions.h"

/* The region, whose lock is held, has got a new block. */
void sweep_note_news(struct region *region, uint64_t number);

void sweep_forget(void); /* after fork */

#endif
