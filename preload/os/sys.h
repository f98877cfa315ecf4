/* The kernel, reached without libc: no errno, no cancellation point, and none of our own hooks.
 * Context: anywhere. */
#ifndef PROF_SYS_H
#define PROF_SYS_H

#include "os/arch.h"

#include <sys/syscall.h>
#include <time.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define NOINLINE __attribute__((noinline))
#define FLATTEN __attribute__((flatten)) /* inlines all that the function calls, but for what is NOINLINE */
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define HIDDEN __attribute__((visibility("hidden"))) /* on a shared variable, saves a load from the GOT */
#define THREAD_LOCAL thread_local __attribute__((tls_model("initial-exec")))

/* For a variable of a page or more that starts as zeros. Keeps it from between the small ones, which then share a page
 * or two: page faults are most of what we cost a short process. */
#define BULKY __attribute__((section(ARCH_LARGE_BSS)))

#define LOAD(word) __atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define PEEK(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define PUBLISH(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELEASE)
#define ADD(word, amount) __atomic_add_fetch(&(word), amount, __ATOMIC_RELAXED)
#define SIGNAL_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* sys(close, fd) gives the result, or minus the error. */
#define sys(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(name, a, b, c, d, e, f, ...)                                                                        \
	arch_syscall(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static constexpr uint64_t NS_PER_MS = 1000000ULL;
static constexpr uint64_t NS_PER_SECOND = 1000000000ULL;

/* The vdso's clock_gettime() once that is found, or else the system call. Never one that the program has put before
 * libc's, which may fake the time, lock or allocate. */
extern HIDDEN typeof(clock_gettime) *sys_read_clock;
int sys_read_clock_by_call(clockid_t clock, struct timespec *now);

static inline uint64_t sys_clock_ns(clockid_t clock)
{
	struct timespec now = {};

	sys_read_clock(clock, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* `unit` is a power of two. */
static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
	return (value + unit - 1) & ~(unit - 1);
}

/* Zeroed memory, or null. A forked child inherits the first kind and lacks the second. */
void *sys_map(size_t size);
void *sys_map_unforked(size_t size);

void sys_unmap_unforked(void *memory, size_t size);
void sys_pass_to_children(bool pass); /* the unforked kind too; see Note [Fork] */
void sys_forget_unforked(void);

/* False if that would bring us over an eighth of a limit on memory. The unforked kind is refused then. */
bool sys_may_take(size_t size);

bool sys_readable(uintptr_t address);
bool sys_writable(uintptr_t address);

/* Returns the mask to restore. */
uint64_t sys_block_signals(void);
void sys_restore_signals(uint64_t mask);

/* About how much we add to the resident set, the profile included. Whoever touches new memory adds to it. */
extern HIDDEN uint64_t sys_own_memory;

#endif
