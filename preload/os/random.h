/* SplitMix64. Any state is a good seed. Context: anywhere. */
#ifndef PROF_RANDOM_H
#define PROF_RANDOM_H

#include <stdint.h>

static constexpr uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15ULL;

static inline uint64_t random_next(uint64_t *state)
{
	uint64_t mixed = *state += GOLDEN_RATIO;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
	return mixed ^ mixed >> 31;
}

static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
	return (uint64_t)((unsigned __int128)random_next(state) * limit >> 64);
}

#endif
