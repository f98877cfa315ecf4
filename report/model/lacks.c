/* Why a profile cannot show what was asked for. */
#include "model/profile.h"

static const char *lacks_retainers(const struct profile *profile)
{
	if (profile->run.has_retainers)
		return nullptr;
	if (profile->asked_for_retainers)
		return profile->run.running ? "retainers are found at exit, and the program is still running"
					    : "retainers are found at exit, which the program did not reach";
	return "retainers and lost blocks were not recorded; run the program again with profrun --retainers";
}

const char *profile_lacks(const struct profile *profile, enum metric metric, enum by by)
{
	if (metric == METRIC_LOST || by == BY_RETAINER)
		return lacks_retainers(profile);
	if ((metric == METRIC_WAIT || metric == METRIC_SENT || metric == METRIC_RECEIVED) && !profile->run.has_waits)
		return "waits and messages were not recorded; run the program again with profrun --waits";
	if (metric_specs[metric].of_allocation && profile->own_malloc && !profile->run.allocations)
		return "the program has its own malloc, so its allocation was not recorded";
	return nullptr;
}
