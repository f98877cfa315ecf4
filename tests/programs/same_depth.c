/* Allocates under two callers at one sp, while the stack still holds the frames of the other. Only fp tells which. */
#include "chores.h"

#include <alloca.h>
#include <stdint.h>

enum { ROUNDS = 20000, BEFORE = 1, AFTER = 2 };

static uintptr_t floor_sp;

CENTRE void allocate(int which)
{
	if (which & BEFORE)
		free(used(malloc(1)));
	if (which & AFTER)
		free(used(malloc(100)));
	used(nullptr);
}

CENTRE void sink(int which)
{
	used(alloca((uintptr_t)__builtin_frame_address(0) - floor_sp));
	allocate(which);
	used(nullptr);
}

#define CALLER(name)                                                                                                   \
	CENTRE void name(int padding, int which)                                                                       \
	{                                                                                                              \
		used(alloca(padding));                                                                                 \
		sink(which);                                                                                           \
		used(#name);                                                                                           \
	}

CALLER(apple)
CALLER(lemon)

int main(void)
{
	static const volatile struct call {
		void (*caller)(int, int);
		int padding, which;
	} calls[] = { { apple, 64, BEFORE | AFTER }, { apple, 1024, BEFORE }, { lemon, 64, AFTER } };

	floor_sp = (uintptr_t)__builtin_frame_address(0) - 8192;
	for (int i = 0; i < 3 * ROUNDS; i++)
		calls[i % 3].caller(calls[i % 3].padding, calls[i % 3].which);
	return 0;
}
