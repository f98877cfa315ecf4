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
static int key_length(const struct module *module, bool one_executable)
{
	const char *suffix = strstr(module->name, ".so.");

	return module->executable && one_executable
		       ? 0
		       : (int)(suffix ? (size_t)(suffix - module->name) : strlen(module->name));
}

/* An offset names the same function only in the same build, and a build that has gone has nothing but offsets. */
static enum pool pool_of(const struct module *module, const struct profile *other, bool one_executable)
{
	int length = key_length(module, one_executable);
	enum pool pool = POOL_NONE;

	vec_each(twin, &other->modules) {
		if (!module->binary || !twin->binary || key_length(twin, one_executable) != length ||
		    strncmp(twin->name, module->name, length) != 0)
			continue;
		if (*module->build_id ? !strcmp(twin->build_id, module->build_id) : twin->binary == module->binary)
			return POOL_NONE;
		pool = binary_is_missing(module->binary) || binary_is_missing(twin->binary) ? POOL_ALL : POOL_UNNAMED;
	}
	return pool;
}

static void number_names(struct matching *matching, struct interner *names, const struct profile *const profiles[SIDES],
			 int side)
{
	bool one_executable = count_executables(profiles[BEFORE]) <= 1 && count_executables(profiles[AFTER]) <= 1;
	const struct profile *profile = profiles[side];
	uint32_t *number = matching->numbers[side] = xcalloc(profile->centres.count, sizeof(uint32_t));
	enum pool *pools = xcalloc(profile->modules.count, sizeof(*pools));

	for (size_t i = 0; i < profile->modules.count; i++)
		pools[i] = pool_of(&profile->modules.items[i], profiles[!side], one_executable);
	vec_each(centre, &profile->centres) {
		const struct module *module = centre_module(profile, centre);
		enum pool pool = centre->function ? pools[centre->module] : POOL_NONE;
		const char *name = (centre->unnamed ? strrchr(centre->full_name, '+') : nullptr) ?: centre->full_name;

		if (pool == POOL_UNNAMED && (!centre->unnamed || name == centre->full_name))
			pool = POOL_NONE;

		char *identity =
			xasprintf("%d %.*s\n%s\n%s", centre->kind, key_length(module, one_executable), module->name,
				  pool ? "" : name, centre->unnamed && !pool ? module->build_id : "");

		*number = intern_id(names, identity);
		matching->pools[*number++] = pool;
		free(identity);
	}
	free(pools);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return COMPARE(*a->number, *b->number) ?: strcmp(a->file, b->file) ?: COMPARE(a->centre->line, b->centre->line);
}

/* Numbers one file's functions of one name. In another build their order tells them apart, if none is missing. */
static void split_by_line(struct member *first, const struct member *end, uint32_t *count)
{
	uint32_t lines[SIDES] = {}, last[SIDES] = { NONE, NONE }, base = *count;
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
	const struct profile *const profiles[] = { before, after };
	VEC(struct member) members = {};
	struct interner names = {};
	/* A centre brings at most a number for its name, and one for its place. */
	struct matching matching = { .pools = xcalloc(before->centres.count + after->centres.count,
						      2 * sizeof(enum pool)) };

	for (int side = BEFORE; side < SIDES; side++) {
		number_names(&matching, &names, profiles, side);
		vec_each(centre, &profiles[side]->centres) {
			uint32_t *number = &matching.numbers[side][centre - profiles[side]->centres.items];
			const char *build_id = centre_module(profiles[side], centre)->build_id;

			if (centre->file && !matching.pools[*number])
				vec_push(&members,
					 (struct member){ centre, basename(centre->file), build_id, number, side });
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
