#include "os/pool.h"

#include "os/lock.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { LARGEST = 128 << 10, CLASSES = 22, FIRST_SLAB = 256 << 10, LARGEST_SLAB = 2 << 20 };

static struct pool {
	struct lock lock;
	void *spare[CLASSES];
	char *next;
	size_t left, slab_size;
} pool;

/* 1, 2, 3, 4, 6, 8, 12... cache lines. */
static size_t class_size(unsigned class)
{
	return class ? (size_t)ARCH_CACHE_LINE * (class % 2 ? 2 : 3) << (class - 1) / 2 : ARCH_CACHE_LINE;
}

static unsigned class_of(size_t size)
{
	unsigned class = 0;

	while (class_size(class) < size)
		class += 1;
	return class;
}

size_t pool_round_up(size_t size)
{
	return class_size(class_of(size));
}

static void *carve(size_t size)
{
	if (pool.left < size) {
		size_t slab_size = MIN(MAX(2 * pool.slab_size, FIRST_SLAB), LARGEST_SLAB);
		char *slab = sys_map_unforked(slab_size);

		if (!slab)
			return nullptr;
		if (slab_size == LARGEST_SLAB) /* cheaper than faults, and in a virtual machine than a huge page */
			sys(madvise, slab, slab_size, MADV_POPULATE_WRITE);
		pool.next = slab;
		pool.left = pool.slab_size = slab_size;
	}
	ADD(sys_own_memory, size);
	pool.left -= size;
	pool.next += size;
	return pool.next - size;
}

void *pool_take(size_t size)
{
	if (size > LARGEST) {
		void *memory = sys_map_unforked(size);

		ADD(sys_own_memory, memory ? size : 0);
		return memory;
	}
	if (!lock_take(&pool.lock))
		return nullptr;

	unsigned class = class_of(size);
	void **used = pool.spare[class], *memory = used ? used : carve(class_size(class));

	if (used)
		pool.spare[class] = *used;
	lock_release(&pool.lock);
	return used ? memset(memory, 0, size) : memory;
}

void pool_give(void *memory, size_t size)
{
	if (!memory)
		return;
	if (size > LARGEST) {
		sys_unmap_unforked(memory, size);
		ADD(sys_own_memory, -size);
	} else if (lock_take(&pool.lock)) {
		void **spare = &pool.spare[class_of(size)];

		*(void **)memory = *spare;
		*spare = memory;
		lock_release(&pool.lock);
	}
}

void pool_forget(void)
{
	pool = (struct pool){};
}
