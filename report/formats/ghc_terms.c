#include "formats/ghc_terms.h"

#include "base/alloc.h"

struct ghc_terms ghc_terms(const struct profile *profile)
{
	enum metric metric = profile->query.metric;
	bool is_time = metric_specs[metric].unit == UNIT_NS;
	struct ghc_terms terms = { .time = is_time ? metric : METRIC_TIME, .alloc = is_time ? METRIC_BYTES : metric };
	uint32_t metrics = METRIC_BIT(terms.time) | METRIC_BIT(terms.alloc) | METRIC_BIT(METRIC_ENTRIES);

	terms.end_time = units_date(profile->run.start_unix_ns + profile->run.elapsed_ns);
	terms.tree = tree_build(profile, &(struct tree_options){ .shape = TREE_CALLS, .metrics = metrics });
	return terms;
}

char *ghc_source(const struct centre *centre)
{
	char *source = source_label(centre->file, centre->line);
	bool built_in = centre->kind != CENTRE_FUNCTION && centre->kind != CENTRE_REGION;

	if (source)
		return source;
	return xstrdup(centre->kind == CENTRE_CAF ? "<entire-module>" : built_in ? "<built-in>" : "<no location info>");
}

uint64_t ghc_deal_ticks(struct tick_dealer *dealer, uint64_t ns)
{
	uint64_t dealt = ghc_ticks(dealer->seen_ns, dealer->tick_ns);

	dealer->seen_ns += ns;
	return ghc_ticks(dealer->seen_ns, dealer->tick_ns) - dealt;
}
