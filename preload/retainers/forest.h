/* Writes the holder records: each block is counted under what first led to it, with others of its row.
 * A holder is named by its ref; 0 means that the file was full.
 * Context: inside the profiler, with all other threads still. */
#ifndef PROF_FOREST_H
#define PROF_FOREST_H

#include "shared/layout.h"

bool forest_begin(void);
bool forest_end(void); /* false if anything found no room */

/* Counts a block that a root points to, or a block of the holder `parent`. Gives its holder. */
uint32_t forest_add_to_root(const struct raw_holder *root, uint32_t row, uint64_t size);
uint32_t forest_add(uint32_t parent, uint32_t row, uint64_t size);

#endif
