/* odd_frames THREADS ROUNDS [SCRIPTS]: allocates at the end of random chains of frames that are hard to unwind, or that
 * are easy to take for the previous stack's. With SCRIPTS, the rounds are of only so many kinds, so stacks come again.
 */
#include "players.h"

#include <alloca.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum { LONGEST_CHAIN = 12, SIGNAL_STACK = 256 << 10, TRAP_FLAG = 0x100 };

static thread_local int links_left;
static volatile sig_atomic_t stepping;
static int rounds, scripts;

static void go_on(void);

#define TWIN(name)                                                                                                     \
	CENTRE void name(void)                                                                                         \
	{                                                                                                              \
		go_on();                                                                                               \
	}

TWIN(plain)
TWIN(plain_twin)

/* Two of these in a row can leave the stack pointer where it was, with the frame between them moved. */
CENTRE void with_alloca(void)
{
	used(alloca(16 * between(0, 3) + 1));
	go_on();
}

CENTRE void realigned(void)
{
	alignas(64) char buffer[64];

	used(buffer);
	go_on();
}

/* gcc finds this one's caller through a DWARF expression. */
CENTRE void realigned_with_alloca(long a, long b, long c, long d, long e, long f, long on_the_stack)
{
	alignas(128) char buffer[128];

	used(buffer);
	used(alloca(a + b + c + d + e + f + on_the_stack));
	go_on();
	used((void *)on_the_stack);
}

CENTRE void calls_realigned_with_alloca(void)
{
	realigned_with_alloca(0, 0, 0, 0, 0, 1, 64 * (long)between(0, 3));
}

CENTRE void large_frame(void)
{
	char buffer[9000];

	used(buffer);
	go_on();
}

/* Keeps data in the frame pointer's register, which the frames above may need. */
CENTRE void uses_every_register(void)
{
	size_t a = between(0, 8), b = between(0, 8), c = between(0, 8), d = between(0, 8), e = between(0, 8),
	       f = between(0, 8);

	__asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f));
	go_on();
	__asm__ volatile("" : : "r"(a), "r"(b), "r"(c), "r"(d), "r"(e), "r"(f));
}

CENTRE void raises(void)
{
	raise(between(0, 1) ? SIGUSR1 : SIGUSR2);
}

CENTRE void handles(int)
{
	go_on();
}

[[gnu::always_inline]] static inline void follow_a_link(void)
{
	static void (*const links[])(void) = {
		plain,	     plain_twin,	  plain,     plain_twin,
		with_alloca, with_alloca,	  realigned, calls_realigned_with_alloca,
		large_frame, uses_every_register, raises,
	};

	links_left--;
	links[between(0, sizeof(links) / sizeof(*links) - 1)]();
	links_left++;
}

/* Going on more than once makes the next stack share this one's outer frames. */
CENTRE void go_on(void)
{
	size_t size = between(1, 1000);

	if (!links_left || !between(0, 7))
		free(used(malloc(size)));
	for (size_t times = 1 + !between(0, 2); links_left && times; times--)
		follow_a_link();
}

CENTRE void realigned_leaf(size_t size)
{
	alignas(64) char buffer[64];

	used(buffer);
	used(alloca(size));
}

/* gcc's unwind table is wrong from the `lea -8(%r10),%rsp` that ends a realigned function: rbp is already restored. */
static int has_wrong_table(const char *pc)
{
	return memcmp(pc, "\x49\x8d\x62\xf8", 4) == 0 || memcmp(pc - 4, "\x49\x8d\x62\xf8", 4) == 0;
}

CENTRE void handles_a_step(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	(void)number, (void)info;
	registers[REG_EFL] = stepping ? registers[REG_EFL] | TRAP_FLAG : registers[REG_EFL] & ~TRAP_FLAG;
	if (!has_wrong_table((const char *)registers[REG_RIP]))
		free(used(malloc(1)));
}

/* A signal lands on every instruction, those of prologues, epilogues and the PLT included. */
CENTRE void is_stepped_through(void)
{
	stepping = 1;
	raise(SIGTRAP);
	for (size_t size = 1; size < 100; size += 40)
		realigned_leaf(size + (size_t)!getppid());
	stepping = 0;
}

CENTRE void allocates(void)
{
	free(used(malloc(2)));
}

CENTRE void allocates_below_alloca(size_t size)
{
	used(alloca(size));
	free(used(malloc(3)));
}

CENTRE void takes_the_rest(size_t size, size_t ways)
{
	used(alloca(size));
	if (ways & 1)
		free(used(malloc(1)));
	if (ways & 2)
		allocates();
	if (ways & 4)
		allocates_below_alloca(16);
}

/* The stack pointer comes out the same, and the other's return address is left intact. Only frame pointers differ. */
#define SHARER(name, size)                                                                                             \
	CENTRE void name(size_t total, size_t ways)                                                                    \
	{                                                                                                              \
		used(alloca(size));                                                                                    \
		takes_the_rest(total - (size), ways);                                                                  \
	}

SHARER(takes_little, total / 4)
SHARER(takes_much, total - total / 4)

CENTRE void shares_out_the_stack(void)
{
	static void (*const sharers[])(size_t, size_t) = { takes_little, takes_much };

	for (int i = 0; i < rounds; i++)
		sharers[between(0, 1)](1024, between(1, 7));
}

CENTRE void in_coroutine(char *stack)
{
	ucontext_t here, coroutine;

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = SIGNAL_STACK };
	coroutine.uc_link = &here;
	makecontext(&coroutine, plain, 0);
	swapcontext(&here, &coroutine);
}

/* The same script runs below different callers, and on stacks inside and outside the thread's own. */
CENTRE void replay(char *other_stack)
{
	char inner_stack[SIGNAL_STACK];
	size_t script = between(1, scripts), way = between(0, 5);
	uint64_t state = random_state;

	random_state = script;
	links_left = 1 + (int)script % 4;
	if (way < 2)
		in_coroutine(way ? inner_stack : other_stack);
	else
		(way % 2 ? plain : plain_twin)();
	random_state = state;
}

CENTRE void *play(void *seed)
{
	const stack_t alternate = { .ss_sp = malloc(SIGNAL_STACK), .ss_size = SIGNAL_STACK };
	char *other_stack = malloc(SIGNAL_STACK);

	sigaltstack(&alternate, nullptr);
	random_state = (uintptr_t)seed;
	for (int i = 0; i < rounds; i++) {
		links_left = (int)between(0, LONGEST_CHAIN - 1);
		if (scripts)
			replay(other_stack);
		else
			go_on();
	}
	return nullptr;
}

/* Each one's thread takes over the last one's slot and stack. */
#define STARTER(name)                                                                                                  \
	CENTRE void name(void)                                                                                         \
	{                                                                                                              \
		pthread_t thread;                                                                                      \
		pthread_create(&thread, nullptr, play, nullptr);                                                       \
		pthread_join(thread, nullptr);                                                                         \
		usleep(20000);                                                                                         \
	}

STARTER(starts_one)
STARTER(starts_another)

int main(int argc, char **argv)
{
	const struct sigaction in_place = { .sa_handler = handles, .sa_flags = SA_NODEFER };
	const struct sigaction elsewhere = { .sa_handler = handles, .sa_flags = SA_NODEFER | SA_ONSTACK };
	int threads = argc >= 3 ? atoi(argv[1]) : 0;

	if (threads < 1 || threads > MOST_THREADS)
		return 2;
	rounds = atoi(argv[2]);
	scripts = argc > 3 ? atoi(argv[3]) : 0;
	sigaction(SIGUSR1, &in_place, nullptr);
	sigaction(SIGUSR2, &elsewhere, nullptr);
	sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = handles_a_step, .sa_flags = SA_SIGINFO }, nullptr);
	play_in_threads(play, threads);
	if (scripts) {
		shares_out_the_stack();
		starts_one();
		starts_another();
	}
	is_stepped_through();
	return 0;
}
