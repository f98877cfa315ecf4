/* The definition of a function that follows ours, as dlsym(RTLD_NEXT) would give it.
 * Context: anywhere.
 *
 * Note [Looking up without dlsym]
 * dlsym() takes the loader's lock, may allocate and wipes the program's dlerror(), so a hook cannot call it, and
 * calling it for every hook at start-up would tax each short process. So a hook reads the loader's hash tables itself,
 * when it is first called. The objects that a process starts with never go away, so they need no lock. */
#ifndef PROF_NEXT_H
#define PROF_NEXT_H

#include "os/sys.h"

#include <link.h>

/* NEXT(close) is libc's close. */
#define NEXT(function) ((typeof(&(function)))NEXT_NAMED(#function))
#define NEXT_NAMED(name) NEXT_BY(next_find, name)
#define NEXT_BY(find, name)                                                                                            \
	({                                                                                                             \
		static void *known;                                                                                    \
		void *definition = __atomic_load_n(&known, __ATOMIC_RELAXED);                                          \
		if (UNLIKELY(!definition))                                                                             \
			PUBLISH(known, definition = find(name));                                                       \
		definition;                                                                                            \
	})

/* Among the objects that the process started with; null if none of them defines it. */
void *next_find(const char *name);

/* Also among those loaded later; the one that defines it is then kept loaded. Context: ordinary. */
void *next_find_anywhere(const char *name);

/* That object's own definition, or null. */
void *next_find_in(const struct link_map *object, const char *name);

#endif
