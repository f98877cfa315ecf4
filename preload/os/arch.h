/* All that depends on the CPU, with arch.c. This is x86-64.
 * Context: anywhere. */
#ifndef PROF_ARCH_H
#define PROF_ARCH_H

#ifndef __x86_64__
#error "libprof supports x86-64 alone so far"
#endif

#include <elf.h>
#include <emmintrin.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#define ARCH_LARGE_BSS ".lbss" /* a section of zeros that the linker puts after .bss */
#define ARCH_LIBUNWIND "libunwind-x86_64.so.8"
#define ARCH_VDSO_CLOCK "__vdso_clock_gettime"

enum {
	ARCH_MACHINE = EM_X86_64,
	ARCH_PAGE = 4096,
	ARCH_CACHE_LINE = 64,
	ARCH_ADDRESS_BITS = 47,
	ARCH_RED_ZONE = 128,
	ARCH_VECTOR_BYTES = 256,
	ARCH_RETURN_SLOT = -8, /* from the caller's sp */

	/* DWARF register numbers, which libunwind uses too. */
	ARCH_FP = 6,
	ARCH_SP = 7,
	ARCH_PC = 16,
	ARCH_REGISTERS = 17,

	/* Where a signal frame keeps the interrupted registers, from the sp of the return trampoline. */
	ARCH_SIGNAL_PC = offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]),
	ARCH_SIGNAL_SP = offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]),
	ARCH_SIGNAL_FP = offsetof(ucontext_t, uc_mcontext.gregs[REG_RBP]),
};

/* The registers that most frames are unwound with. `pc` lies inside the current instruction. */
struct position {
	uintptr_t pc, sp, fp;
};

struct registers {
	uintptr_t value[ARCH_REGISTERS];
};

/* Where the current function was called from. It must not be inlined. */
#define ARCH_CALLER() arch_caller_of(__builtin_frame_address(0))

static inline struct position arch_caller_of(const uintptr_t *frame)
{
	return (struct position){ .pc = frame[1] - 1, .sp = (uintptr_t)(frame + 2), .fp = frame[0] };
}

/* A byte that stands in for the current function's call stack: its return address plus its depth. */
[[gnu::always_inline]] static inline size_t arch_call_site_hash(void)
{
	size_t hash = (uint8_t)(uintptr_t)__builtin_return_address(0);

	__asm__("add %%spl, %b0" : "+r"(hash) : : "cc");
	return hash;
}

/* A plain load, whose place is listed so that a tick can tell that it was waiting for it. */
[[gnu::always_inline]] static inline size_t arch_listed_load(const size_t *word)
{
	size_t value;

	__asm__("mov %1, %0\n1:\n"
		".pushsection listed_loads, \"a\"\n.balign 4\n.long 1b - .\n.popsection"
		: "=r"(value)
		: "m"(*word));
	return value;
}

/* An interrupt is taken once the slow instruction has finished. */
bool arch_follows_listed_load(uintptr_t pc);

/* Subtracts in place, and tells whether the word went negative: two instructions, where a compiler takes four. */
#define ARCH_COUNT_DOWN(word, amount)                                                                                  \
	({                                                                                                             \
		bool negative;                                                                                         \
		__asm__("sub %2, %0" : "+m"(word), "=@ccs"(negative) : "r"((typeof(word))(amount)));                   \
		negative;                                                                                              \
	})

/* The same for an element of a thread-local array of int32_t, whose address GCC would work out first. */
#define ARCH_COUNT_DOWN_AT(array, index, amount)                                                                       \
	({                                                                                                             \
		bool negative;                                                                                         \
		__asm__("sub %k2, %%fs:(%3, %4, 4)"                                                                    \
			: "+m"(array), "=@ccs"(negative)                                                               \
			: "r"(amount), "r"(arch_thread_offset(array)), "r"(index));                                    \
		negative;                                                                                              \
	})

/* Where a variable in static TLS lies, which is the same for every thread. */
[[gnu::always_inline]] static inline uintptr_t arch_thread_offset(const void *variable)
{
	return (uintptr_t)variable - (uintptr_t)__builtin_thread_pointer();
}

static inline uint64_t arch_thread_word(uintptr_t offset)
{
	return *(const volatile __seg_fs uint64_t *)offset;
}

typedef uint16_t arch_lanes __attribute__((vector_size(16)));

static inline arch_lanes arch_lanes_of(uint32_t value)
{
	return (arch_lanes)_mm_set1_epi16((short)value);
}

/* A set of lanes, with a bit for each. */
static inline uint32_t arch_equal_lanes(arch_lanes lanes, uint32_t value)
{
	__m128i equal = (__m128i)(lanes == arch_lanes_of(value));

	return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(equal, _mm_setzero_si128()));
}

static inline size_t arch_first_lane(uint32_t set)
{
	return (size_t)(uint32_t)__builtin_ctz(set);
}

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

static inline uintptr_t arch_pc_of(const ucontext_t *context)
{
	return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* The instruction leaves its return address in rcx. The kernel steps back over it if the call is to be made again. */
static inline bool arch_was_in_system_call(const ucontext_t *context)
{
	uintptr_t ahead = (uintptr_t)context->uc_mcontext.gregs[REG_RCX] - arch_pc_of(context);

	return ahead == 0 || ahead == 2;
}

static inline bool arch_system_call_gave(const ucontext_t *context, long result)
{
	return arch_was_in_system_call(context) && context->uc_mcontext.gregs[REG_RAX] == result;
}

/* Where ARCH_VECTOR_BYTES of them are saved. */
static inline uintptr_t arch_vector_registers(const ucontext_t *context)
{
	return (uintptr_t)context->uc_mcontext.fpregs + offsetof(struct _libc_fpstate, _xmm);
}

/* A module's TLS block, from a pthread_t and the offset that the loader gave the module. */
static inline uintptr_t arch_static_tls(uintptr_t thread, uintptr_t offset)
{
	return thread - offset;
}

static inline void arch_pause(void)
{
	__builtin_ia32_pause();
}

/* The caller's preserved registers, as they will be when this returns. */
void arch_registers_here(struct registers *registers);
void arch_registers_of(const ucontext_t *context, struct registers *registers);

/* Calls function(argument) on the stack that ends at `top`. */
void arch_call_on_stack(void *argument, void (*function)(void *), void *top);

/* The kernel's sigaction, since libc's refuses the signals that it reserves. */
struct kernel_action {
	void (*handler)(int, siginfo_t *, void *);
	unsigned long flags;
	void (*restorer)(void);
	uint64_t mask;
};

void arch_set_restorer(struct kernel_action *action);

/* Whether the code at this return address ends a signal handler. */
bool arch_is_signal_return(uintptr_t address);

/* The address that a makecontext() function returns to. Context: ordinary. */
uintptr_t arch_coroutine_exit(void);

#endif
