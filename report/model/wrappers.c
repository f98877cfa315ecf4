/* Finds the allocator wrappers, and moves each sample's site up to their caller. */
#include "base/alloc.h"
#include "model/load.h"

void wrappers_fold(struct loader *loader)
{
	struct profile *profile = loader->profile;

	if (profile->query.keep_wrappers)
		return;
	vec_each(sample, &profile->samples) {
		if (sample->measure != RAW_HEAP)
			continue;
		while (stack_centre(profile, sample->site)->function &&
		       function_only_allocates(stack_centre(profile, sample->site)->function)) {
			profile->centres.items[stack_frame(profile, sample->site)->centre].wrapper = true;
			sample->site = profile->stacks.items[sample->site].parent;
		}
	}
}
