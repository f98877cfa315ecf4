/* Where glibc keeps a thread's own data, by the descriptions that it publishes for debuggers.
 * Context: tls_start() where dlsym() may be called; the rest anywhere. */
#ifndef PROF_TLS_H
#define PROF_TLS_H

#include <link.h>
#include <pthread.h>

void tls_start(void);

/* Of what a pthread_t points to, which has the values of the thread's keys. */
size_t tls_descriptor_size(void);

/* The thread's copy of a module's variables; 0 if it has none. */
uintptr_t tls_block(pthread_t thread, const struct link_map *map);

#endif
