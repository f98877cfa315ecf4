#include "os/sys.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/uio.h>

enum { MOST_LISTED = 4096, ALWAYS_ALLOWED = 2 << 20 };

uint64_t sys_own_memory;
typeof(clock_gettime) *sys_read_clock = sys_read_clock_by_call;

static BULKY struct iovec unforked[MOST_LISTED];
static uint32_t unforked_count;

int sys_read_clock_by_call(clockid_t clock, struct timespec *now)
{
	return (int)sys(clock_gettime, clock, now);
}

void *sys_map(size_t size)
{
	long address = sys(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);

	return address < 0 ? nullptr : (void *)address;
}

bool sys_may_take(size_t size)
{
	struct rlimit space = { RLIM_INFINITY, RLIM_INFINITY }, data = space;

	if (sys_own_memory + size <= ALWAYS_ALLOWED)
		return true;
	sys(prlimit64, 0, RLIMIT_AS, 0, &space);
	sys(prlimit64, 0, RLIMIT_DATA, 0, &data);
	return sys_own_memory + size <= MIN(space.rlim_cur, data.rlim_cur) / 8;
}

void *sys_map_unforked(size_t size)
{
	void *memory = sys_may_take(size) ? sys_map(size) : nullptr;
	uint32_t number = memory ? ADD(unforked_count, 1) : 0;

	if (memory)
		sys(madvise, memory, size, MADV_DONTFORK);
	if (memory && number <= MOST_LISTED)
		unforked[number - 1] = (struct iovec){ memory, size };
	return memory;
}

void sys_unmap_unforked(void *memory, size_t size)
{
	for (uint32_t i = 0; i < MIN(unforked_count, MOST_LISTED); i++)
		if (unforked[i].iov_base == memory)
			unforked[i].iov_len = 0;
	sys(munmap, memory, size);
}

void sys_pass_to_children(bool pass)
{
	for (uint32_t i = 0; i < MIN(unforked_count, MOST_LISTED); i++)
		sys(madvise, unforked[i].iov_base, unforked[i].iov_len, pass ? MADV_DOFORK : MADV_DONTFORK);
}

void sys_forget_unforked(void)
{
	unforked_count = 0;
	sys_own_memory = 0;
}

/* Moves no waiters, but compares the word first. Unlike most ways to ask, futex is allowed in every sandbox. */
bool sys_readable(uintptr_t address)
{
	long result = sys(futex, address & ~3UL, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, &sys_own_memory, 0);

	return result == 0 || result == -EAGAIN;
}

/* Adds zero to the word. */
bool sys_writable(uintptr_t address)
{
	return sys(futex, &sys_own_memory, FUTEX_WAKE_OP_PRIVATE, 0, 0, address & ~3UL,
		   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) >= 0;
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
