/* Centres are matched by module and full name. Files and lines change with every edit, so they count only where a
 * name is shared: by the static functions of two files, or by the lambdas of one function. */
#include "model/matching.h"

#include <string.h>

#include "base/alloc.h"

struct member {
	const struct centre *centre;
	const char *file, *build_id;
	uint32_t *number;
	int side;
};

static size_t count_executables(const struct profile *profile)
{
	size_t count = 0;

	vec_each(module, &profile->modules)
		count += module->executable;
	return count;
}

/* A library is known by its name without its version, and the only executable by being that. */
static uint32_t number_name(struct interner *names, const struct module *module, const struct centre *centre,
			    bool one_executable)
{
	const char *suffix = strstr(module->name, ".so."), *name = centre->full_name;
	int length = (int)(suffix ? (size_t)(suffix - module->name) : strlen(module->name));

	if (centre->unnamed && strrchr(name, '+'))
		name = strrchr(name, '+');

	/* An offset names the same function only in the same build. */
	char *identity = xasprintf("%d %.*s\n%s\n%s", centre->kind, module->executable && one_executable ? 0 : length,
				   module->name, name, centre->unnamed ? module->build_id : "");
	uint32_t number = intern_id(names, identity);

	free(identity);
	return number;
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return COMPARE(*a->number, *b->number) ?: strcmp(a->file, b->file) ?: COMPARE(a->centre->line, b->centre->line);
}

/* Numbers one file's functions of one name. In another build their order tells them apart, if none is missing. */
static void split_by_line(struct member *first, const struct member *end, uint32_t *count)
{
	uint32_t lines[SIDES] = { 0 }, last[SIDES] = { NONE, NONE }, base = *count;
	bool one_build = *first->build_id;

	for (const struct member *member = first; member < end; member++)
		one_build &= !strcmp(member->build_id, first->build_id);
	for (struct member *member = first; member < end; member++) {
		int side = one_build ? BEFORE : member->side;

		lines[side] += member->centre->line != last[side];
		last[side] = member->centre->line;
		*member->number = base + lines[side] - 1;
	}
	*count += lines[BEFORE] > lines[AFTER] ? lines[BEFORE] : lines[AFTER];
	if (lines[BEFORE] && lines[AFTER] && lines[BEFORE] != lines[AFTER])
		for (struct member *member = first; member < end; member++)
			*member->number = base;
}

static void split_by_file(struct member *first, const struct member *end, uint32_t *count)
{
	if (end - first == 1 || (end - first == 2 && first[0].side != first[1].side))
		return;
	for (struct member *next = first; first < end; first = next) {
		while (next < end && !strcmp(next->file, first->file))
			next++;
		split_by_line(first, next, count);
	}
}

struct matching matching_build(const struct profile *before, const struct profile *after)
{
	bool one_executable = count_executables(before) <= 1 && count_executables(after) <= 1;
	VEC(struct member) members = { 0 };
	struct interner names = { 0 };
	struct matching matching;

	for (int side = BEFORE; side < SIDES; side++) {
		const struct profile *profile = side == BEFORE ? before : after;
		uint32_t *number = matching.numbers[side] = xcalloc(profile->centres.count, sizeof(uint32_t));

		vec_each(centre, &profile->centres) {
			const struct module *module = centre_module(profile, centre);

			*number = number_name(&names, module, centre, one_executable);
			if (centre->file)
				vec_push(&members, (struct member){ centre, basename(centre->file), module->build_id,
								    number, side });
			number++;
		}
	}
	matching.count = names.entries.count;
	vec_sort(&members, compare_members);
	for (size_t first = 0, next = 0; first < members.count; first = next) {
		while (next < members.count && *members.items[next].number == *members.items[first].number)
			next++;
		split_by_file(members.items + first, members.items + next, &matching.count);
	}
	interner_free(&names);
	vec_free(&members);
	return matching;
}
