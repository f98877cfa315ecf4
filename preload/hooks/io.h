/* Messages on descriptors.
 * Context: anywhere. */
#ifndef PROF_IO_H
#define PROF_IO_H

#include "hooks/waits.h"

#include <sys/types.h>

/* Counts a call that gave `result`, if it moved bytes through a socket or a pipe. */
void io_count_message(struct messages *messages, int fd, ssize_t result);

#endif
