/* The definitions that the program would have used without us.
 * Context: inside malloc. */
#ifndef PROF_REAL_H
#define PROF_REAL_H

#include "run/next.h"

#include <malloc.h>
#include <sys/param.h>

#define EXPORT __attribute__((visibility("default")))

enum new_mode {
	NEW_FORWARD, /* the program's own: whatever it takes from malloc is counted there */
	NEW_MALLOC,  /* the C++ runtime's, which only calls malloc, so we do that ourselves */
	NEW_COUNT,   /* the allocator's, which bypasses malloc */
};

struct allocator {
	/* glibc's malloc, for the fast path. Otherwise it returns null, which leads to the slow path. */
	void *(*fast_malloc)(size_t);
	void *(*fast_new)(size_t); /* the same, for NEW_MALLOC alone */
	void *(*fast_calloc)(size_t, size_t);
	void *(*malloc)(size_t); /* null before start-up, and under a sanitizer */
	void (*free)(void *);
	size_t (*usable_size)(void *); /* null if it cannot tell */
	uintptr_t freed_counter;       /* see run/jemalloc.h; 0 if there is none */
	bool has_classes;	       /* it is jemalloc, where the size asked for decides the footprint */
	bool is_glibc;
	bool is_bypassed; /* the program's calls go past us */
	enum new_mode new_mode;
};

extern HIDDEN struct allocator allocator;

void real_find_allocator(void);
void real_leave_fast_path(void);
void real_find_clock(void);
bool real_in_allocator(const void *code);
const struct link_map *real_object_of(const void *code); /* null if there is none */
const struct link_map *real_libc(void);

/* glibc keeps a chunk's size, with three flag bits, just before the block. */
static inline size_t glibc_footprint(const void *block)
{
	return *(const size_t *)((uintptr_t)block - sizeof(size_t)) & ~(size_t)7;
}

/* The same for a block on its way to free(), whose header is often cold. glibc would read it first of all, so a tick
 * that waits for it here is the allocator's. */
static ALWAYS_INLINE size_t glibc_footprint_to_free(const void *block)
{
	return arch_listed_load((const size_t *)((uintptr_t)block - sizeof(size_t))) & ~(size_t)7;
}

static inline size_t real_footprint(void *block)
{
	if (LIKELY(allocator.is_glibc))
		return glibc_footprint(block);
	return allocator.usable_size ? allocator.usable_size(block) : 0;
}

enum { REAL_LARGEST_CLASSED = 2048, REAL_CLASS_GRAIN = 8 };

extern HIDDEN uint16_t real_classes[REAL_LARGEST_CLASSED / REAL_CLASS_GRAIN + 1];

size_t real_learn_footprint(void *block, size_t size);

/* The footprint that this size is known to get, or 0. */
static inline size_t real_class_of(size_t size)
{
	return LIKELY(size <= REAL_LARGEST_CLASSED) ? real_classes[howmany(size, REAL_CLASS_GRAIN)] : 0;
}

/* The same for a block that was just made or resized, with no special alignment, mostly without asking the allocator.
 */
static inline size_t real_new_footprint(void *block, size_t size)
{
	if (allocator.is_glibc)
		return glibc_footprint(block);

	size_t known = real_class_of(size);

	return LIKELY(known) ? known : real_learn_footprint(block, size);
}

/* What the program may use of a block. A chunk that glibc has mapped by itself, as its second bit tells, cannot spill
 * into the next one's header. */
static inline size_t real_usable_size(void *block)
{
	if (!allocator.is_glibc)
		return real_footprint(block);
	return glibc_footprint(block) - (((const size_t *)block)[-1] & 2 ? 2 : 1) * sizeof(size_t);
}

#endif
