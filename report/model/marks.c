/* The labels that the program, or --control, put on moments of the run. */
#include <string.h>

#include "model/load.h"

void marks_merge(struct merge *merge)
{
	struct profile *profile = merge->profile;

	vec_each(raw, &merge->recording.marks) {
		struct mark mark = { merge->source->start_ns + raw->time_ns, profile_text(profile, raw->label) };

		if (query_covers(&profile->query, mark.time_ns))
			vec_push(&profile->marks, mark);
	}
}

static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	return COMPARE(a->time_ns, b->time_ns) ?: strcmp(a->label, b->label);
}

/* --control gives its mark to every process of the run, and one is kept. */
void marks_finish(struct loader *loader)
{
	struct profile *profile = loader->profile;
	size_t kept = 0;

	vec_sort(&profile->marks, compare_marks);
	vec_each(mark, &profile->marks)
		if (!kept || compare_marks(mark, &profile->marks.items[kept - 1]))
			profile->marks.items[kept++] = *mark;
	profile->marks.count = kept;
}
