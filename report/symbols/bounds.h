/* Where each function starts and ends, by .eh_frame, which stripping leaves in place. */
#ifndef PROF_BOUNDS_H
#define PROF_BOUNDS_H

#include "symbols/elf_file.h"
#include "symbols/ranges.h"

void bounds_read(struct ranges *bounds, const struct elf_file *file);

#endif
