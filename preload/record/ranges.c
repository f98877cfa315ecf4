#include "record/ranges.h"

#include "os/random.h"

#include <stddef.h>

static uint64_t priority(const struct range *range)
{
	uint64_t seed = (uintptr_t)range;

	return random_next(&seed);
}

static struct range **link_towards(struct range *node, const struct range *range)
{
	return range->start < node->start ? &node->lower : &node->higher;
}

struct range *ranges_from(struct range *root, uintptr_t address)
{
	struct range *found = nullptr;

	for (struct range *node = root; node; node = node->end > address ? node->lower : node->higher)
		if (node->end > address)
			found = node;
	return found;
}

void ranges_insert(struct range **root, struct range *range)
{
	struct range **link = root, **lower = &range->lower, **higher = &range->higher;

	while (*link && priority(*link) > priority(range))
		link = link_towards(*link, range);
	for (struct range *node = *link; node;) {
		if (node->start < range->start) {
			*lower = node;
			lower = &node->higher;
			node = node->higher;
		} else {
			*higher = node;
			higher = &node->lower;
			node = node->lower;
		}
	}
	*lower = *higher = nullptr;
	*link = range;
}

void ranges_remove(struct range **root, const struct range *range)
{
	struct range **link = root, *lower = range->lower, *higher = range->higher;

	while (*link != range)
		link = link_towards(*link, range);
	while (lower && higher) {
		if (priority(lower) > priority(higher)) {
			*link = lower;
			link = &lower->higher;
			lower = lower->higher;
		} else {
			*link = higher;
			link = &higher->lower;
			higher = higher->lower;
		}
	}
	*link = lower ?: higher;
}
