#include "file/names.h"

#include "file/arena.h"
#include "os/pool.h"
#include "os/text.h"

#include <string.h>

enum { LONGEST_NAME = 1024 };

/* A digital search tree: the bits of the hash choose the way down. */
struct name {
	struct name *below[2];
	uint64_t hash;
	uint32_t ref;
};

static struct name *first;

uint32_t names_intern(const char *name)
{
	size_t length = strnlen(name, LONGEST_NAME);
	uint64_t hash = text_hash(name, length, 0), way = hash;
	struct name **link = &first, *fresh = nullptr;

	for (;; way >>= 1) {
		struct name *known = LOAD(*link);

		if (!known) {
			if (!fresh && (fresh = pool_take(sizeof(*fresh))))
				*fresh = (struct name){ .hash = hash, .ref = arena_add_string(name, length) };
			if (!fresh || !fresh->ref) {
				pool_give(fresh, sizeof(*fresh));
				return 0;
			}
			if (__atomic_compare_exchange_n(link, &known, fresh, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
				return fresh->ref;
		}
		if (known->hash == hash && strncmp(arena_at(known->ref), name, LONGEST_NAME) == 0)
			return known->ref;
		link = &known->below[way & 1];
	}
}

void names_forget(void)
{
	first = nullptr;
}
