#include "model/query.h"

const struct metric_spec metric_specs[METRIC_COUNT] = {
	[METRIC_TIME] = { "time", UNIT_NS, false, "CPU time" },
	[METRIC_BYTES] = { "bytes", UNIT_BYTES, true, "bytes allocated" },
	[METRIC_ALLOCS] = { "allocs", UNIT_COUNT, true, "allocations" },
	[METRIC_LIVE] = { "live", UNIT_BYTES, true, "live heap" },
	[METRIC_PEAK] = { "peak", UNIT_BYTES, true, "live heap at the peak" },
	[METRIC_MAPPED] = { "mapped", UNIT_BYTES, false, "memory mapped by the program" },
	[METRIC_LOST] = { "lost", UNIT_BYTES, true, "heap that nothing points to" },
	[METRIC_WAIT] = { "wait", UNIT_NS, false, "time spent blocked" },
	[METRIC_SENT] = { "sent", UNIT_BYTES, false, "bytes sent" },
	[METRIC_RECEIVED] = { "received", UNIT_BYTES, false, "bytes received" },
	[METRIC_TICKS] = { "ticks", UNIT_COUNT, false, "ticks" },
	[METRIC_LIVE_BLOCKS] = { "live_blocks", UNIT_COUNT, true, "live blocks" },
	[METRIC_LOST_BLOCKS] = { "lost_blocks", UNIT_COUNT, true, "blocks that nothing points to" },
	[METRIC_ENTRIES] = { "entries", UNIT_COUNT, false, "entries into a region" },
	[METRIC_WAIT_CALLS] = { "wait_calls", UNIT_COUNT, false, "calls that blocked" },
	[METRIC_SENT_MESSAGES] = { "sent_messages", UNIT_COUNT, false, "messages sent" },
	[METRIC_RECEIVED_MESSAGES] = { "received_messages", UNIT_COUNT, false, "messages received" },
	[METRIC_TEMPORARY] = { "temporary", UNIT_BYTES, true, "bytes freed before the next allocation" },
	[METRIC_DIED_YOUNG] = { "died_young", UNIT_BYTES, true, "bytes freed young" },
	[METRIC_DIED_OLD] = { "died_old", UNIT_BYTES, true, "bytes freed old" },
	[METRIC_NEVER_DIED] = { "never_died", UNIT_BYTES, true, "bytes not freed" },
	[METRIC_TEMPORARY_ALLOCS] = { "temporary_allocs", UNIT_COUNT, true, "blocks freed before the next allocation" },
	[METRIC_SMALL_REALLOCS] = { "small_reallocs", UNIT_COUNT, true, "reallocs that grew a block only a little" },
};

const char *const fate_names[FATE_COUNT] = { "temporary", "died young", "died old", "never freed" };

const char *const by_names[BY_COUNT] = {
	"stack", "site", "module", "type", "size", "kind", "thread", "age", "retainer",
};
