/* Works at the bottom of a call chain fifty thousand frames deep.
 * A stack walk must be bounded in space and time, so that the program keeps moving. */
#include "hazard.h"

enum { DEPTH = 50000 };

static NOINLINE long descend(long depth)
{
	volatile long mine = depth;
	if (depth == 0) {
		for (int i = 0; i < 2000; i++)
			churn();
		return 0;
	}
	long below = descend(depth - 1);
	return below + mine;
}

int main(void)
{
	while (within(0.35))
		CHECK(descend(DEPTH) == DEPTH * (DEPTH + 1L) / 2, "a frame changed");
	return ok();
}
