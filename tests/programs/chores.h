/* Known costs, for the programs that test a profile's survival and its family of processes. */
#ifndef CHORES_H
#define CHORES_H

#include "cpu_time.h"

#include <stdlib.h>

enum { BLOCK_SIZE = 1000 };

/* A function that keeps its own frame and name. */
#if __has_attribute(noipa)
#define CENTRE [[gnu::noipa, maybe_unused, gnu::optimize("no-optimize-sibling-calls")]] static
#else
#define CENTRE [[gnu::noinline, maybe_unused, clang::disable_tail_calls]] static
#endif

static inline void *used(void *block)
{
	__asm__ volatile("" : "+r"(block) : : "memory");
	return block;
}

CENTRE void compute(double seconds)
{
	FOR_CPU_SECONDS(seconds)
		for (int i = 0; i < 100000; i++)
			used(nullptr);
}

/* A list of `count` blocks. */
CENTRE void *hold(int count)
{
	void *list = nullptr;

	while (count--) {
		void **block = (void **)used(malloc(BLOCK_SIZE));

		*block = list;
		list = block;
	}
	return list;
}

CENTRE void release(void *list)
{
	while (list) {
		void *next = *(void **)list;

		free(list);
		list = next;
	}
}

#endif
