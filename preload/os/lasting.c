#include "os/lasting.h"

#include "os/sys.h"

#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 16, ROOM = 256 << 10 };

static BULKY alignas(ALIGNMENT) char room[ROOM];
static size_t asked_for;

void *lasting_take(size_t size)
{
	if (size > ROOM / 8)
		return sys_map(size);
	size = round_up(size, ALIGNMENT);

	size_t end = ADD(asked_for, size);

	return end <= ROOM ? room + end - size : sys_map(size);
}

size_t lasting_clear(void *memory, size_t size)
{
	uintptr_t start = round_up((uintptr_t)memory, ARCH_PAGE), end = ((uintptr_t)memory + size) & -ARCH_PAGE;

	return start < end && sys(madvise, start, end - start, MADV_DONTNEED) == 0 ? end - start : 0;
}

char *lasting_copy(const char *bytes, size_t length)
{
	char *copy = lasting_take(length + 1);

	return copy ? memcpy(copy, bytes, length) : nullptr;
}
