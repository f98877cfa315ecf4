#include "os/sys.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>

uint64_t sys_own_memory;

void *sys_map(size_t size)
{
	long address = sys(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);

	return address < 0 ? NULL : (void *)address;
}

void *sys_map_unforked(size_t size)
{
	void *memory = sys_map(size);

	if (memory)
		sys(madvise, memory, size, MADV_DONTFORK);
	return memory;
}

/* Moves no waiters, but compares the word first. Unlike most ways to ask, futex is allowed in every sandbox. */
bool sys_readable(uintptr_t address)
{
	long result = sys(futex, address & ~3UL, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &sys_own_memory, 0);

	return result == 0 || result == -EAGAIN;
}

uint64_t sys_block_signals(void)
{
	uint64_t all = ~0ULL, old = 0;

	sys(rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof(all));
	return old;
}

void sys_restore_signals(uint64_t mask)
{
	sys(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof(mask));
}
