/* Each centre's least, mean and greatest inherited cost over the ranks, which are taken one after another. */
#include <math.h>

#include "base/alloc.h"
#include "model/load.h"

struct centre_spread {
	uint64_t cost, sum, least, greatest; /* `cost` is the current rank's */
	uint32_t greatest_rank, ranks;
	uint32_t last_stack; /* plus one; so that a recursive function counts once */
};

struct spreads {
	VEC(uint64_t) costs;	       /* by stack, in the current rank */
	VEC(uint32_t) stacks, centres; /* those that it has touched */
	VEC(struct centre_spread) rows;
};

void spread_start(struct loader *loader)
{
	loader->spreads = xcalloc(1, sizeof(*loader->spreads));
}

void spread_add(struct loader *loader, uint32_t sample, uint64_t cost)
{
	struct spreads *spreads = loader->spreads;
	uint32_t stack = loader->profile->samples.items[sample].stack;

	vec_extend(&spreads->costs, stack + 1);
	if (!spreads->costs.items[stack])
		vec_push(&spreads->stacks, stack);
	spreads->costs.items[stack] += cost;
}

static void inherit(struct spreads *spreads, const struct profile *profile, uint32_t leaf, uint64_t cost)
{
	for (uint32_t stack = leaf; stack != NONE; stack = profile->stacks.items[stack].parent) {
		uint32_t centre = stack_frame(profile, stack)->centre;
		struct centre_spread *row = &spreads->rows.items[centre];

		if (!row->last_stack)
			vec_push(&spreads->centres, centre);
		if (row->last_stack != leaf + 1)
			row->cost += cost;
		row->last_stack = leaf + 1;
	}
}

void spread_end_rank(struct loader *loader, uint32_t rank)
{
	struct spreads *spreads = loader->spreads;

	vec_extend(&spreads->rows, loader->profile->centres.count);
	vec_each(stack, &spreads->stacks) {
		if ((int64_t)spreads->costs.items[*stack] > 0)
			inherit(spreads, loader->profile, *stack, spreads->costs.items[*stack]);
		spreads->costs.items[*stack] = 0;
	}
	vec_each(centre, &spreads->centres) {
		struct centre_spread *row = &spreads->rows.items[*centre];

		row->least = row->ranks++ ? smaller(row->least, row->cost) : row->cost;
		row->sum += row->cost;
		if (row->cost > row->greatest) {
			row->greatest = row->cost;
			row->greatest_rank = rank;
		}
		row->cost = row->last_stack = 0;
	}
	spreads->stacks.count = spreads->centres.count = 0;
}

void spread_finish(struct loader *loader)
{
	struct spreads *spreads = loader->spreads;
	uint32_t ranks = loader->profile->run.ranks;

	for (size_t i = 0; i < spreads->rows.count; i++) {
		const struct centre_spread *row = &spreads->rows.items[i];

		loader->profile->centres.items[i].spread =
			(struct spread){ row->ranks < ranks ? 0 : row->least, row->sum / ranks, row->greatest,
					 row->greatest_rank };
	}
	vec_free(&spreads->costs);
	vec_free(&spreads->stacks);
	vec_free(&spreads->centres);
	vec_free(&spreads->rows);
	free(spreads);
}

void spread_measure_repeats(struct run *run)
{
	const struct process *first = run->processes.items, *end = first + run->processes.count;
	double sum = 0, squares = 0;
	uint32_t count = 0;

	for (const struct process *start = first, *next = first; start < end; start = next, count++) {
		double time_ns = 0;

		for (; next < end && next->run == start->run; next++)
			time_ns += (double)next->time_ns;
		if (start->rank >= 0 || start->command != first->command)
			return;
		sum += time_ns;
		squares += time_ns * time_ns;
	}
	run->repeats = count;
	run->scatter = sum > 0 ? fmax(squares * count * count / (sum * sum) - count, 0) : 0;
}
