#include "formats/export.h"

#include <string.h>

#include "base/alloc.h"

struct export_metrics export_metrics(const struct profile *profile)
{
	static const enum metric usual[] = { METRIC_TIME, METRIC_BYTES };
	enum metric first = profile->query.metric;
	struct export_metrics metrics = { { first }, 1, METRIC_BIT(first) };

	for (size_t i = 0; i < COUNT_OF(usual); i++) {
		if (usual[i] == first || !profile->total[usual[i]])
			continue;
		metrics.items[metrics.count++] = usual[i];
		metrics.bits |= METRIC_BIT(usual[i]);
	}
	return metrics;
}

uint32_t export_line(const struct profile *profile, const struct frame *frame)
{
	const struct centre *centre = &profile->centres.items[frame->centre];

	return frame->file && centre->file && !strcmp(frame->file, centre->file) ? frame->line : centre->line;
}
