#include "os/sys.h"

#include <errno.h>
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

/* The kernel reads the new mask before it looks at `how`, and every sandbox allows this call. */
bool sys_readable(uintptr_t address)
{
	return address >= ARCH_PAGE && sys(rt_sigprocmask, -1, address, 0, sizeof(uint64_t)) == -EINVAL;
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
