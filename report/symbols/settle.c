/* Gives functions that would share a name as much more of their names as tells them apart. */
#include "symbols/binary.h"

#include "base/alloc.h"

#include <string.h>

/* Overloads differ in their parameters and instances in their arguments; the shortest that helps comes first. */
static const struct name_detail details[] = {
	{ 1, false }, { 0, true }, { 1, true }, { 2, false }, { 2, true }, { DEPTH_ALL, false }, { DEPTH_ALL, true },
};

enum { STEP_FILE = COUNT_OF(details), STEP_LINE, STEPS };

struct clashes {
	struct function_record **items;
	size_t count, capacity;
};

static uint64_t name_key(struct symbolizer *symbolizer, const struct function *function, const char *name)
{
	return map_pair(function->binary->id, intern_id(&symbolizer->texts, name));
}

static uint32_t count_use(struct map *uses, uint64_t key)
{
	uint32_t count = map_intern(uses, key, 0) + 1;

	map_set(uses, key, count);
	return count;
}

static const char *first_name(const struct symbolizer *symbolizer, const struct function *function)
{
	return symbolizer->options.full_names ? function->full_name : function->base_name;
}

static const char *longer_name(struct symbolizer *symbolizer, const struct function_record *record, size_t step)
{
	const struct function *function = &record->function;
	const char *file = function->file ?: record->source;

	if (step < STEP_FILE && record->detailed && !symbolizer->options.full_names)
		return symbolizer_shorten(symbolizer, record->detailed, strlen(record->detailed), details[step]);
	if (step == STEP_FILE && file)
		return symbolizer_format(symbolizer, "%s (%s)", first_name(symbolizer, function), basename(file));
	if (step == STEP_LINE && file && function->line)
		return symbolizer_format(symbolizer, "%s (%s:%u)", first_name(symbolizer, function), basename(file),
					 function->line);
	return first_name(symbolizer, function);
}

/* Gives each function its name of this step if no other has that, and keeps the rest. `taken` has the settled ones. */
static void settle_step(struct symbolizer *symbolizer, struct clashes *clashes, struct map *taken, size_t step)
{
	const char **names = xcalloc(clashes->count, sizeof(*names));
	struct map uses = {};
	size_t left = 0;

	for (size_t i = 0; i < clashes->count; i++) {
		names[i] = longer_name(symbolizer, clashes->items[i], step);
		count_use(&uses, name_key(symbolizer, &clashes->items[i]->function, names[i]));
	}
	for (size_t i = 0; i < clashes->count; i++) {
		struct function *function = &clashes->items[i]->function;
		uint64_t key = name_key(symbolizer, function, names[i]);
		bool says_more = step == STEPS || names[i] != first_name(symbolizer, function);

		if (says_more && map_get(&uses, key) == 1 && map_intern(taken, key, function->id) == function->id)
			function->name = names[i];
		else
			clashes->items[left++] = clashes->items[i];
	}
	clashes->count = left;
	map_free(&uses);
	free(names);
}

/* The numbers must not depend on the order in which addresses were asked for. */
static int compare_places(const void *left, const void *right)
{
	const struct function *a = &(*(struct function_record *const *)left)->function;
	const struct function *b = &(*(struct function_record *const *)right)->function;

	return strcmp(a->file ?: "", b->file ?: "")   ?: COMPARE(a->line, b->line)
	       ?: strcmp(a->full_name, b->full_name) ?: COMPARE(a->start, b->start)
						      ?: strcmp(a->mangled, b->mangled) ?: COMPARE(a->id, b->id);
}

static void number_the_rest(struct symbolizer *symbolizer, struct clashes *clashes)
{
	struct map uses = {};

	vec_sort(clashes, compare_places);
	vec_each(record, clashes) {
		struct function *function = &(*record)->function;
		const char *name = first_name(symbolizer, function);
		uint32_t number = count_use(&uses, name_key(symbolizer, function, name));

		function->name = number > 1 ? symbolizer_format(symbolizer, "%s#%u", name, number) : name;
	}
	map_free(&uses);
}

void symbolizer_settle_names(struct symbolizer *symbolizer)
{
	struct clashes clashes = {};
	struct map taken = {};

	vec_each(record, &symbolizer->functions)
		vec_push(&clashes, *record);
	/* Past the last step, longer_name() gives the first name, which most functions keep. */
	settle_step(symbolizer, &clashes, &taken, STEPS);
	for (size_t step = 0; step < STEPS; step++)
		settle_step(symbolizer, &clashes, &taken, step);
	number_the_rest(symbolizer, &clashes);
	map_free(&taken);
	vec_free(&clashes);
}
