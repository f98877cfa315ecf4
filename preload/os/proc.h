/* What the kernel knows of this process.
 * Context: anywhere. */
#ifndef PROF_PROC_H
#define PROF_PROC_H

#include "shared/layout.h"

#include <stdbool.h>

/* The arguments and environment as exec passed them, even before libc has been set up. */
char **proc_arguments(void);
char **proc_environment(void);

void proc_usage(struct raw_usage *usage); /* all but the time */
bool proc_resident(uint64_t *all, uint64_t *files);
bool proc_thread_is_gone(uint32_t tid);

#endif
