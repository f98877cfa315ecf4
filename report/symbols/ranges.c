#include "symbols/ranges.h"

#include "base/alloc.h"

#include <string.h>

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, WORD_BITS = 64 };

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value)
{
	if (start < end)
		vec_push(ranges, (struct range){ .start = start, .end = end, .value = value });
}

static void sort_by_digit(const struct range *from, struct range *to, size_t count, unsigned shift)
{
	size_t places[DIGITS + 1] = {};

	for (size_t i = 0; i < count; i++)
		places[(from[i].start >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		places[digit] += places[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[places[(from[i].start >> shift) % DIGITS]++] = from[i];
}

/* A radix sort: qsort() is not stable, and is several times slower. */
static void sort_by_start(struct ranges *ranges, uint64_t varying_bits)
{
	struct range *spare = xreallocarray(nullptr, ranges->count, sizeof(*spare));

	for (unsigned shift = 0; shift < WORD_BITS; shift += DIGIT_BITS) {
		struct range *from = ranges->items;

		if ((varying_bits >> shift) % DIGITS == 0)
			continue;
		sort_by_digit(from, spare, ranges->count, shift);
		ranges->items = spare;
		spare = from;
	}
	ranges->capacity = ranges->count;
	free(spare);
}

void ranges_sort(struct ranges *ranges)
{
	uint64_t varying_bits = 0, reach = 0;
	bool sorted = true;

	for (size_t i = 1; i < ranges->count; i++) {
		varying_bits |= ranges->items[i].start ^ ranges->items[0].start;
		sorted &= ranges->items[i - 1].start <= ranges->items[i].start;
	}
	if (!sorted)
		sort_by_start(ranges, varying_bits);
	vec_each(range, ranges)
		range->reach = reach = range->end > reach ? range->end : reach;
}

const struct range *ranges_find_next(const struct ranges *ranges, uint64_t address, const struct range *found)
{
	while (found != ranges->items && (--found)->reach > address)
		if (found->end > address)
			return found;
	return nullptr;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
	size_t low = 0, high = ranges->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? ranges_find_next(ranges, address, ranges->items + low) : nullptr;
}
