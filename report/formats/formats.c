#include "formats/formats.h"

#include "text/text.h"

const struct format formats[] = {
	{ "text", "the Time and Allocation Profiling Report", "*.txt", text_write,
	  TAKES_BASE | TAKES_BY | TAKES_TOP | TAKES_THRESHOLD | TAKES_WIDTH | TAKES_DETAIL | TAKES_RECURSION |
		  TAKES_VIEWS | SHOWS_WARNINGS,
	  EVERY_METRIC },
	{ "folded", "one line for each stack, for flame graphs", "*.folded *.collapsed", folded_write,
	  TAKES_BASE | TAKES_BY, EVERY_METRIC },
	{ "hp", "the live heap over time, for hp2ps", "*.hp", hp_write,
	  TAKES_BY | TAKES_TOP | TAKES_WIDTH | NEEDS_HISTORY, METRIC_BIT(METRIC_LIVE) | METRIC_BIT(METRIC_MAPPED) },
	{ "stats", "a summary of the run, as GHC's +RTS -s", "*.stats", stats_write,
	  TAKES_TOP | TAKES_WIDTH | SHOWS_WARNINGS, 0 },
	{ "stats-json", "the same summary, for scripts", "*.stats.json", stats_json_write, 0, 0 },
	{ 0 },
};
