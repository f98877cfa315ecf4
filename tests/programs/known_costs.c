/* known_costs SCENARIO THREADS [ROUNDS]: each thread plays the scenario. Prints, for each function, what the program
 * itself measured: `NAME MICROSECONDS BYTES ALLOCATIONS`. */
#include "players.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { MOST_FUNCTIONS = 32, PHASES = 100 };

struct cost {
	const char *function;
	double seconds;
	uint64_t steps, bytes, allocations;
};

static struct cost costs[MOST_THREADS][MOST_FUNCTIONS];
static thread_local struct cost *own_costs;
static int threads, rounds;

#define COST()                                                                                                         \
	({                                                                                                             \
		struct cost *cost = &own_costs[__COUNTER__];                                                           \
		cost->function = __func__;                                                                             \
		cost;                                                                                                  \
	})

#define TIMED(work)                                                                                                    \
	do {                                                                                                           \
		double start = thread_seconds();                                                                       \
		(work);                                                                                                \
		COST()->seconds += thread_seconds() - start;                                                           \
	} while (0)

#define COUNTED(call, size) count(COST(), call, size)

static inline void *count(struct cost *cost, void *block, size_t size)
{
	cost->bytes += size;
	cost->allocations++;
	return used(block);
}

CENTRE void calculates(double seconds)
{
	TIMED(compute(seconds));
}

CENTRE void reads_noise(double seconds)
{
	char noise[4096];

	FOR_CPU_SECONDS(seconds)
		used((void *)getrandom(noise, sizeof(noise), 0));
}

CENTRE void calls_the_kernel(double seconds)
{
	TIMED(reads_noise(seconds));
}

CENTRE void sleeps(void)
{
	TIMED(usleep(200000));
}

static void play_time(void)
{
	calculates(threads > 1 ? 0.5 : 0.8);
	sleeps();
	calls_the_kernel(0.5);
}

/* Turns are too short to time one by one, so they are counted in steps, which all cost the same. */
CENTRE void take_steps(struct cost *cost, size_t steps)
{
	cost->steps += steps;
	while (steps--)
		between(0, 1);
}

CENTRE void takes_long_turns(void)
{
	take_steps(COST(), between(0, 3000000));
}

CENTRE void takes_short_turns(void)
{
	take_steps(COST(), between(0, 1000000));
}

static void play_turns(void)
{
	double start = thread_seconds(), steps = 0;

	FOR_CPU_SECONDS(0.5) {
		takes_long_turns();
		takes_short_turns();
	}
	for (int i = 0; i < MOST_FUNCTIONS; i++)
		steps += (double)own_costs[i].steps;
	for (int i = 0; i < MOST_FUNCTIONS; i++)
		own_costs[i].seconds = (thread_seconds() - start) * (double)own_costs[i].steps / steps;
}

/* A round of each of these is 1,000 bytes on average, unless it says otherwise. */

CENTRE void tiny_blocks(void)
{
	for (int i = 0; i < 50; i++) {
		size_t size = between(1, 39);

		free(COUNTED(malloc(size), size));
	}
}

CENTRE void mixed_blocks(void)
{
	for (int i = 0; i < 8; i++) {
		size_t size = between(0, 99) ? between(1, 999) : 50500; /* 8,000 a round */

		free(COUNTED(calloc(size, 1), size));
	}
}

CENTRE void aligned_blocks(void)
{
	free(COUNTED(aligned_alloc(64, 1024), 1024));
}

CENTRE void growing_block(void)
{
	void *block = nullptr;

	for (size_t size = 100; size <= 400; size += 100)
		block = COUNTED(realloc(block, size), size);
	free(block);
}

CENTRE void huge_block(size_t size)
{
	free(COUNTED(malloc(size), size));
}

#define BURST(name, size)                                                                                              \
	CENTRE void name(void)                                                                                         \
	{                                                                                                              \
		for (long left = 1000L * rounds; left > 0; left -= (size))                                             \
			free(COUNTED(malloc(size), size));                                                             \
	}

BURST(first_burst, 72)
BURST(middle_burst, 3000)
BURST(last_burst, 200)

static void play_bytes(void)
{
	first_burst();
	for (int phase = 0; phase < PHASES; phase++) {
		for (int i = 0; i < rounds / PHASES; i++) {
			tiny_blocks();
			mixed_blocks();
			aligned_blocks();
			growing_block();
		}
		huge_block(4000L * rounds / PHASES);
		if (phase == PHASES / 2)
			middle_burst();
	}
	last_burst();
}

/* The sampler's worst case: functions that take turns at random, and reach malloc from one place and at one depth. */

CENTRE void *wrapper(size_t size)
{
	return used(malloc(size));
}

#define WRAPPED(name)                                                                                                  \
	CENTRE void name(size_t size)                                                                                  \
	{                                                                                                              \
		free(COUNTED(wrapper(size), size));                                                                    \
	}

WRAPPED(has_a_twentieth)
WRAPPED(has_another_twentieth)
WRAPPED(has_two_fifths)
WRAPPED(has_a_half)

static void play_wrapped(void)
{
	for (int i = 0; i < 100 * rounds; i++) {
		size_t turn = between(0, 19), size = between(1, 399);

		(turn == 0   ? has_a_twentieth
		 : turn == 1 ? has_another_twentieth
		 : turn < 10 ? has_two_fifths
			     : has_a_half)(size);
	}
}

static void (*scenario)(void);

CENTRE void *play(void *number)
{
	own_costs = costs[(intptr_t)number];
	random_state = (uintptr_t)number;
	scenario();
	return nullptr;
}

static void print_costs(void)
{
	for (int i = 0; i < MOST_FUNCTIONS; i++) {
		struct cost sum = {};

		for (int thread = 0; thread < threads; thread++) {
			sum.seconds += costs[thread][i].seconds;
			sum.bytes += costs[thread][i].bytes;
			sum.allocations += costs[thread][i].allocations;
		}
		if (costs[0][i].function)
			printf("%s %.0f %lu %lu\n", costs[0][i].function, sum.seconds * 1e6, sum.bytes,
			       sum.allocations);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenarios[] = {
		{ "time", play_time }, { "turns", play_turns }, { "bytes", play_bytes }, { "wrapped", play_wrapped }
	};
	for (size_t i = 0; argc > 2 && i < sizeof(scenarios) / sizeof(*scenarios); i++)
		if (strcmp(argv[1], scenarios[i].name) == 0)
			scenario = scenarios[i].play;
	if (!scenario || (threads = atoi(argv[2])) > MOST_THREADS)
		return 2;
	rounds = argc > 3 ? atoi(argv[3]) / threads : 0;
	play_in_threads(play, threads);
	print_costs();
	return 0;
}
