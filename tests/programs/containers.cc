// Spends its time and allocation in the standard library, on behalf of a function that is inlined into main.
#include "chores.h"

#include <map>

[[gnu::always_inline]] static inline void fill()
{
	std::map<unsigned, unsigned> squares;

	for (unsigned i = 0; i < 20000; i++)
		squares[i * 2654435761U] = i * i;
	used(&squares);
}

int main()
{
	FOR_CPU_SECONDS(0.6)
		fill();
}
