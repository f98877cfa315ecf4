#include "record/heir.h"

#include "file/arena.h"

#include <sys/mman.h>

enum { NOTABLE_HEAP = 32 << 10, MOST_WORDS = 1 << 21, FEWEST_WORDS = 1 << 12, PARTS_OF_ALLOWANCE = 8 };

struct heir heir;

static int64_t inherited;

static size_t size_of_words(void)
{
	return (heir.mask + 1) * sizeof(*heir.words);
}

/* A grandchild keeps the size, as it keeps the mapping. */
bool heir_inherit(int64_t footprint, bool glibc)
{
	inherited += footprint;
	if (!heir.mask && inherited > NOTABLE_HEAP) {
		heir.shift = glibc ? 4 : 3;
		heir.mask = MOST_WORDS - 1;
		while (heir.mask >= FEWEST_WORDS && !sys_may_take(PARTS_OF_ALLOWANCE * size_of_words()))
			heir.mask /= 2;
	}
	return heir.mask;
}

/* The kernel clears them for the next generation. */
bool heir_start(void)
{
	if (!heir.mask || LOAD(heir.words))
		return heir.mask;

	uint64_t *words = sys_map(size_of_words()), *none = nullptr;

	if (!words) {
		arena_count_loss(RAW_LOSS_BLOCKS);
		return true;
	}
	sys(madvise, words, size_of_words(), MADV_WIPEONFORK);
	sys(madvise, words, size_of_words(), MADV_NOHUGEPAGE);
	if (!__atomic_compare_exchange_n(&heir.words, &none, words, false, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
		sys(munmap, words, size_of_words());
	return true;
}
