/* --retainers: at exit, finds what holds each live block, and writes the holder records.
 *
 *   pause      stops the other threads, and gives their registers
 *   roots      lists the memory to start from
 *   handover   keeps the arguments of threads that have not run yet
 *   inventory  the live blocks, in order, to be found by any address inside them
 *   mark       follows every word that could be a pointer
 *   forest     groups the blocks by what led to them
 *   wipe       beforehand, clears stale pointers out of each new block
 *
 * Context: inside the profiler (run/guest.h), unless it says otherwise. */
#ifndef PROF_RETAINERS_H
#define PROF_RETAINERS_H

#include "record/slot.h"

extern HIDDEN bool retainers_wanted;

/* For the first image, and again in each forked child. */
void retainers_start(bool forked);

/* Exit's own frames are laid over those of functions that have returned, whose stale pointers would hide lost blocks.
 * So the hook that sees the program leave says where its stack ended. Context: anywhere. */
#define RETAINERS_NOTE_EXIT()                                                                                          \
	do {                                                                                                           \
		if (retainers_wanted)                                                                                  \
			arch_registers_here(retainers_exit_registers());                                               \
	} while (0)

struct registers *retainers_exit_registers(void);

/* `usable_size` tells how much of a block the program may use, which can be more than it asked for. */
void retainers_find(struct slot *slot, size_t (*usable_size)(void *block));

#endif
