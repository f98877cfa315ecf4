#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

enum { BLOCK_SIZE = 32 * 1024, ALIGNMENT = 8 };

struct arena_block {
	struct arena_block *older;
	char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
	size = (size + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
	if (!arena->newest || size > arena->left) {
		size_t capacity = size > BLOCK_SIZE ? size : BLOCK_SIZE;
		struct arena_block *block = xcalloc(1, sizeof(*block) + capacity);

		block->older = arena->newest;
		*arena = (struct arena){ block, capacity };
	}
	arena->left -= size;
	return arena->newest->bytes + arena->left;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	return memcpy(arena_alloc(arena, size + 1), bytes, size);
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

void arena_free(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
	arena->left = 0;
}
