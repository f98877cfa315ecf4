/* The resident set: how large it grew, and what it was made of. */
#include "model/load.h"

static uint64_t largest_census_rss(const struct recording *recording)
{
	uint64_t rss = 0;

	vec_each(census, &recording->censuses)
		rss = larger(rss, census->rss);
	return rss;
}

/* The kernel's figure survives fork and exec, so unless it has risen it may be the parent's. */
uint64_t rss_largest(const struct recording *recording)
{
	uint64_t seen = largest_census_rss(recording), told = recording->header.latest.max_rss;

	return seen && told <= recording->header.at_start.max_rss ? seen : larger(told, seen);
}

static uint64_t take(uint64_t *left, uint64_t part)
{
	part = smaller(part, *left);
	*left -= part;
	return part;
}

/* Of the censuses with nearly the most RSS, the one that the heap and the mappings explain best. */
static const struct raw_census *fullest_census(const struct merge *merge)
{
	const struct recording *recording = &merge->recording;
	const struct raw_census *best = nullptr;
	uint64_t most = largest_census_rss(recording);

	vec_each(census, &recording->censuses)
		if (!(merge->ends_idle && census == vec_last(&recording->censuses)) &&
		    census->rss >= most - most / 50 &&
		    (!best || census->heap + census->mapped >= best->heap + best->mapped))
			best = census;
	return best;
}

/* Heap and mappings need not all be resident, so each part gets at most what the better known ones have left.
 * An allocator keeps much of what is freed, so slack goes up to the most that the heap has held. */
static void add_rss(struct merge *merge, const struct raw_census *census)
{
	struct rss_split *rss = &merge->profile->run.rss;
	uint64_t left = census->rss, time_ns = merge->source->start_ns + census->usage.time_ns;
	uint64_t rounding = less(census->heap_usable, census->heap),
		 held = merge->peak_time_ns <= time_ns ? merge->peak : 0;

	for (const struct raw_census *earlier = merge->recording.censuses.items; earlier < census; earlier++)
		held = larger(held, earlier->heap_usable);
	rss->total += census->rss;
	rss->files += take(&left, census->file_rss);
	rss->profiler += take(&left, census->own_rss);
	rss->heap += take(&left, census->heap);
	rss->slack += take(&left, rounding);
	rss->mapped += take(&left, census->mapped);
	rss->slack += take(&left, less(held, census->heap + rounding));
	rss->rest += left;
	if (census->rss > merge->loader->largest_rss) {
		merge->loader->largest_rss = census->rss;
		rss->time_ns = time_ns;
	}
}

void rss_merge(struct merge *merge)
{
	const struct raw_census *fullest = fullest_census(merge);

	if (fullest)
		add_rss(merge, fullest);
}
