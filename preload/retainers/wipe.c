#include "retainers/wipe.h"

#include "os/sys.h"

#include <sys/param.h>

enum { FEW_PAGES = 4, BATCH = 256 };

static void wipe_words(uintptr_t start, uintptr_t end)
{
	for (uintptr_t *word = (void *)round_up(start, sizeof(*word)); (uintptr_t)(word + 1) <= end; word++)
		if (*word && !(*word >> ARCH_ADDRESS_BITS))
			*word = 0;
}

void wipe_pointers(uintptr_t start, uintptr_t end)
{
	if (end <= start + (size_t)FEW_PAGES * ARCH_PAGE) {
		wipe_words(start, end);
		return;
	}

	unsigned char resident[BATCH] = {};

	for (uintptr_t page = start & ~(uintptr_t)(ARCH_PAGE - 1), i = 0; page < end; page += ARCH_PAGE, i++) {
		if (i % BATCH == 0 && sys(mincore, page, MIN(end - page, (size_t)BATCH * ARCH_PAGE), resident) < 0)
			return;
		if (resident[i % BATCH] & 1)
			wipe_words(MAX(page, start), MIN(page + ARCH_PAGE, end));
	}
}
