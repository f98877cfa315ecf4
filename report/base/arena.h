/* Many small objects that never move and are freed together. All zeros is an empty arena. */
#ifndef PROF_ARENA_H
#define PROF_ARENA_H

#include <stddef.h>

struct arena {
	struct arena_block *newest;
	size_t left;
};

[[gnu::returns_nonnull]] void *arena_alloc(struct arena *arena, size_t size); /* zeroed; aligned to 8 */

/* The copy is followed by a zero byte. */
[[gnu::returns_nonnull]] void *arena_copy(struct arena *arena, const void *bytes, size_t size);
[[gnu::returns_nonnull]] char *arena_strdup(struct arena *arena, const char *text);
void arena_free(struct arena *arena);

#endif
