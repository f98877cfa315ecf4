/* Reads the names in an open directory, without the malloc of opendir().
 * Context: anywhere. */
#ifndef PROF_LISTING_H
#define PROF_LISTING_H

#include "os/sys.h"

#include <dirent.h>

/* Too large for a small stack, so make it static. */
struct listing {
	long folder, at, size;
	alignas(8) char entries[ARCH_PAGE];
};

static inline void listing_begin(struct listing *listing, long folder)
{
	listing->folder = folder;
	listing->at = listing->size = 0;
}

/* Null at the end. */
static inline const char *listing_next(struct listing *listing)
{
	if (listing->at >= listing->size) {
		listing->at = 0;
		listing->size = sys(getdents64, listing->folder, listing->entries, sizeof(listing->entries));
	}
	if (listing->size <= 0)
		return nullptr;

	const struct dirent64 *entry = (const void *)(listing->entries + listing->at);

	listing->at += entry->d_reclen;
	return entry->d_name;
}

#endif
