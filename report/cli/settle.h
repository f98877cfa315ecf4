/* How options bear on each other: refuses those that cannot apply together, and fills in what they leave open. */
#ifndef PROF_SETTLE_H
#define PROF_SETTLE_H

#include "cli/request.h"

[[nodiscard]] bool settle_request(struct request *request, struct error *err);

/* What only the loaded profile can decide: whether --from and --to cut time, and whether it has what was asked for. */
[[nodiscard]] bool settle_profile(const struct request *request, struct profile *profile, struct error *err);

/* Whether the two can be compared as asked. `base` may be null. */
[[nodiscard]] bool settle_pair(const struct profile *base, const struct profile *profile, struct error *err);

#endif
