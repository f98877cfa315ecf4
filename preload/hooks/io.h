/* Messages on descriptors.
 * Context: anywhere. */
#ifndef PROF_IO_H
#define PROF_IO_H

#include "hooks/waits.h"

#include <sys/types.h>

/* A stream is a terminal or the like; messages pass through sockets and pipes. */
enum descriptor { DESCRIPTOR_FILE, DESCRIPTOR_STREAM, DESCRIPTOR_OF_MESSAGES };

/* Ask each time, since libc closes descriptors where we cannot see it. */
enum descriptor io_kind_of(int fd);

/* As TIMED, for a call whose result is the bytes that it moved through `fd`. `direction` is sent or received. */
#define TIMED_TRANSFER(kind, traits, fd, arguments, direction)                                                         \
	({                                                                                                             \
		enum descriptor descriptor = io_kind_of(fd);                                                           \
		TIMED_AS(kind, (traits) | (descriptor == DESCRIPTOR_FILE ? WAIT_BRIEF : 0), arguments,                 \
			 if (result > 0 && descriptor == DESCRIPTOR_OF_MESSAGES)                                       \
				 messages_add(&wait.direction, (uint64_t)result));                                     \
	})

#endif
