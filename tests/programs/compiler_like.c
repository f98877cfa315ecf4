/* compiler_like [TOKENS [SECONDS]]: a small call graph with known costs, for the views of the text report. */
#include "chores.h"

#include <prof.h>

CENTRE void *xmalloc(size_t size)
{
	void *block = malloc(size);

	if (!block)
		abort();
	return block;
}

CENTRE void intern(int count)
{
	while (count--)
		free(used(xmalloc(100)));
}

CENTRE void parse(int tokens, double seconds)
{
	for (int i = 0; i < tokens; i++) {
		free(used(xmalloc(3000))); /* the token */
		free(used(xmalloc(1000))); /* its position */
	}
	intern(3000);
	compute(seconds);
}

CENTRE void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		free(used(xmalloc(700000)));
}

CENTRE void emit(double seconds)
{
	prof_enter("back end");
	for (int i = 0; i < 7; i++) {
		prof_enter("one pass");
		prof_leave();
	}
	intern(1000);
	descend(10);
	compute(seconds);
	prof_leave();
}

int main(int argc, char **argv)
{
	double seconds = argc > 2 ? strtod(argv[2], nullptr) : 0.2;

	parse(argc > 1 ? (int)strtol(argv[1], nullptr, 10) : 1000, 0.75 * seconds);
	emit(0.25 * seconds);
	used(hold(100));
	return 0;
}
