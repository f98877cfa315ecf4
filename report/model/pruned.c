#include "model/pruned.h"

#include <string.h>

#include "base/alloc.h"

/* Turns marks into new indices, and gives a copy of the marked items. ROOT is always kept. */
static void *copy_marked(const void *items, size_t size, size_t *count, uint32_t *indices)
{
	char *kept = xcalloc(*count, size);
	size_t total = *count;

	*count = 0;
	for (size_t i = 0; i < total; i++) {
		if (i != ROOT && !indices[i])
			continue;
		memcpy(kept + *count * size, (const char *)items + i * size, size);
		indices[i] = (*count)++;
	}
	return kept;
}

#define keep_marked(table, indices)                                                                                    \
	((table)->items = copy_marked((table)->items, sizeof(*(table)->items), &(table)->count, indices))

static void *copy_all(const void *items, size_t size, size_t count)
{
	void *copy = xcalloc(count, size);

	return count ? memcpy(copy, items, count * size) : copy;
}

static void prune_stacks(struct profile *view)
{
	uint32_t *indices = xcalloc(view->stacks.count, sizeof(*indices));

	vec_each(sample, &view->samples)
		indices[sample->stack] = true;
	for (size_t i = view->stacks.count; i-- > ROOT + 1;)
		indices[view->stacks.items[i].parent] |= indices[i];
	keep_marked(&view->stacks, indices);
	for (size_t i = ROOT + 1; i < view->stacks.count; i++)
		view->stacks.items[i].parent = indices[view->stacks.items[i].parent];
	view->samples.items = copy_all(view->samples.items, sizeof(struct sample), view->samples.count);
	vec_each(sample, &view->samples) {
		sample->stack = indices[sample->stack];
		sample->site = indices[sample->site];
	}
	view->ticks.items = copy_all(view->ticks.items, sizeof(struct tick), view->ticks.count);
	vec_each(tick, &view->ticks)
		tick->stack = indices[tick->stack];
	free(indices);
}

/* Keeps the items of `table` that a `field` of `users` names. */
#define prune_unused(table, users, field)                                                                              \
	do {                                                                                                           \
		uint32_t *indices = xcalloc((table)->count, sizeof(*indices));                                         \
		vec_each(user, users)                                                                                  \
			indices[user->field] = true;                                                                   \
		keep_marked(table, indices);                                                                           \
		vec_each(user, users)                                                                                  \
			user->field = indices[user->field];                                                            \
		free(indices);                                                                                         \
	} while (0)

struct profile *pruned_build(const struct profile *profile)
{
	struct profile *view = copy_all(profile, sizeof(*profile), 1);

	prune_stacks(view);
	prune_unused(&view->frames, &view->stacks, frame);
	prune_unused(&view->centres, &view->frames, centre);
	prune_unused(&view->modules, &view->centres, module);
	return view;
}

void pruned_destroy(struct profile *view)
{
	if (!view)
		return;
	free(view->modules.items);
	free(view->centres.items);
	free(view->frames.items);
	free(view->stacks.items);
	free(view->samples.items);
	free(view->ticks.items);
	free(view);
}
