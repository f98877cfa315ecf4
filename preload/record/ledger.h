/* The thread record in the file that a slot counts into. Beyond the first threads, those of one name share a record.
 * Context: as record/slot.h, whose private part this is. */
#ifndef PROF_LEDGER_H
#define PROF_LEDGER_H

#include "record/slot.h"

/* For the calling thread. Without room for a record, it goes on in the last one that this slot had, if any. */
bool ledger_attach(struct slot *slot);

void ledger_rename(struct slot *slot, const char *name);

/* A thread's creator often names it while it is starting, and does not find its slot then. */
void ledger_catch_up_with_name(struct slot *slot);

#endif
