#include "cli/format_table.h"

#include "formats/formats.h"
#include "page/page.h"
#include "text/text.h"

const struct format formats[] = {
	{ "text", "the Time and Allocation Profiling Report", "*.txt", text_write,
	  TAKES_BASE | TAKES_BY | TAKES_TOP | TAKES_THRESHOLD | TAKES_WIDTH | TAKES_DETAIL | TAKES_RECURSION |
		  TAKES_VIEWS | SHOWS_WARNINGS,
	  EVERY_METRIC },
	{ "folded", "one line for each stack, for flame graphs", "*.folded *.collapsed", folded_write,
	  TAKES_BASE | TAKES_BY | WHOLE_STACKS, EVERY_METRIC },
	{ "hp", "the live heap over time, for hp2ps", "*.hp", hp_write,
	  TAKES_BY | TAKES_TOP | TAKES_WIDTH | NEEDS_HISTORY, METRIC_BIT(METRIC_LIVE) | METRIC_BIT(METRIC_MAPPED) },
	{ "stats", "a summary of the run, as GHC's +RTS -s", "*.stats", stats_write,
	  TAKES_TOP | TAKES_WIDTH | SHOWS_WARNINGS, 0 },
	{ "stats-json", "the same summary, for scripts", "*.stats.json", stats_json_write, 0, 0 },
	{ "html", "a page with a flame graph and the heap over time", "*.html *.htm", page_write,
	  TAKES_BASE | TAKES_BY | TAKES_TOP | NEEDS_HISTORY | NEEDS_TIMELINE | SHOWS_WARNINGS | LISTS_NAMES,
	  EVERY_METRIC },
	{ "ghc", "the strict .prof report, for GHC's tools", "*.prof", ghc_write, TAKES_DETAIL | TAKES_RECURSION,
	  EVERY_METRIC },
	{ "json", "the call tree, as GHC's +RTS -pj", "*.json", json_write,
	  TAKES_RECURSION | WHOLE_STACKS | LISTS_NAMES, EVERY_METRIC },
	{ "pprof", "for go tool pprof", "*.pb.gz *.pprof", pprof_write, IS_BINARY | WHOLE_STACKS, EVERY_METRIC },
	{ "speedscope", "for speedscope", "*.speedscope.json", speedscope_write, WHOLE_STACKS | LISTS_NAMES,
	  EVERY_METRIC },
	{ "firefox", "for the Firefox Profiler; best after profrun --timeline", "*.firefox.json", firefox_write,
	  WHOLE_STACKS | NEEDS_HISTORY | NEEDS_TIMELINE | LISTS_NAMES, EVERY_METRIC },
	{ "callgrind", "for KCachegrind and callgrind_annotate", "callgrind.out* *.callgrind", callgrind_write,
	  WHOLE_STACKS, EVERY_METRIC },
	{ "massif", "the live heap over time, for ms_print", "massif.out* *.massif", massif_write,
	  TAKES_THRESHOLD | NEEDS_HISTORY,
	  METRIC_BIT(METRIC_LIVE) | METRIC_BIT(METRIC_PEAK) | METRIC_BIT(METRIC_MAPPED) },
	{},
};
