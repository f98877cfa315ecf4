/* Trees, tables and filters of random profiles, against sums worked out directly from the stacks as text. */
#include <string.h>

#include "forge.h"
#include "model/tree.h"
#include "unit.h"

enum { SEEDS = 20, STACKS = 150, DEEPEST = 9, FUNCTIONS = 6 };

/* One letter for each frame, from the root. */
static struct {
	char frames[DEEPEST + 1];
	uint64_t bytes;
} stacks[STACKS];

static void write_random_profile(unsigned seed)
{
	struct forge forge = forge_start("app", 1);

	for (size_t i = 0; i < STACKS; i++) {
		char path[2 * DEEPEST + 1] = "";

		for (size_t at = 0, depth = 1 + rand_r(&seed) % DEEPEST; at < depth; at++) {
			stacks[i].frames[at] = path[2 * at] = (char)('a' + rand_r(&seed) % FUNCTIONS);
			path[2 * at + 1] = at + 1 < depth ? ';' : '\0';
		}
		stacks[i].bytes = 1 + rand_r(&seed) % 1000;
		forge_bytes(&forge, path, stacks[i].bytes);
	}
	forge_finish(&forge, "a");
}

/* The path that a stack has in a tree of some shape. */
static void reshape(const char *frames, enum tree_shape shape, char *path)
{
	size_t length = 0, count = strlen(frames);

	for (size_t i = 0; i < count; i++) {
		const char *earlier = shape == TREE_CALLS ? memchr(path, frames[i], length) : nullptr;

		length = earlier ? (size_t)(earlier - path) : length;
		path[length++] = frames[shape == TREE_CALLERS ? count - 1 - i : i];
	}
	path[length] = '\0';
}

static void check_node(const struct tree *tree, uint32_t node, enum tree_shape shape, const char *path)
{
	uint64_t own = 0, total = 0, previous = UINT64_MAX;

	for (size_t i = 0; i < STACKS; i++) {
		char expected[DEEPEST + 1];

		reshape(stacks[i].frames, shape, expected);
		own += strcmp(expected, path) ? 0 : stacks[i].bytes;
		total += strncmp(expected, path, strlen(path)) ? 0 : stacks[i].bytes;
	}
	ck_assert_uint_eq(tree->own[METRIC_BYTES][node], own);
	ck_assert_uint_eq(tree->total[METRIC_BYTES][node], total);
	tree_each_child(child, tree, node) {
		ck_assert(tree->nodes[child].parent == node && tree->total[METRIC_BYTES][child] <= previous);
		previous = tree->total[METRIC_BYTES][child];
		own += previous;
	}
	ck_assert(total && own == total);
}

START_TEST(every_node_of_every_shape_has_the_cost_of_its_path)
{
	write_random_profile(_i);

	const struct profile *profile = forge_load("a", (struct query){ .metric = METRIC_BYTES });

	for (enum tree_shape shape = TREE_STACKS; shape <= TREE_CALLERS; shape++) {
		struct tree *tree = tree_build(profile, &(struct tree_options){ .shape = shape });
		char path[DEEPEST + 2];

		for (uint32_t i = 0; i < tree->count; i++) {
			path[tree->nodes[i].depth] = *profile->centres.items[tree->nodes[i].centre].name;
			path[tree->nodes[i].depth + 1] = '\0';
			check_node(tree, i, shape, path + 1);
		}
		tree_destroy(tree);
	}
}
END_TEST

static uint64_t bytes_where(const char *with, const char *without, char leaf)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < STACKS; i++) {
		const char *frames = stacks[i].frames;

		if (strpbrk(frames, with) && !strpbrk(frames, without) && (!leaf || frames[strlen(frames) - 1] == leaf))
			bytes += stacks[i].bytes;
	}
	return bytes;
}

START_TEST(a_recursive_function_inherits_each_sample_once)
{
	write_random_profile(_i);

	const struct profile *profile = forge_load("a", (struct query){ .metric = METRIC_BYTES });

	for (char name[] = "a"; *name < 'a' + FUNCTIONS; ++*name) {
		struct flat_row row = forge_flat_row(profile, name);
		struct tree *callers =
			tree_build(profile, &(struct tree_options){ .shape = TREE_CALLERS, .callers_of = name });

		ck_assert_uint_eq(row.own[METRIC_BYTES], bytes_where(name, "", *name));
		ck_assert_uint_eq(row.inherited[METRIC_BYTES], bytes_where(name, "", 0));
		ck_assert_uint_eq(callers->total[METRIC_BYTES][1], row.inherited[METRIC_BYTES]);
		tree_destroy(callers);
	}
}
END_TEST

START_TEST(pruning_the_callers_keeps_their_sum)
{
	write_random_profile(_i);

	const struct profile *profile = forge_load("a", (struct query){ .metric = METRIC_BYTES });
	struct tree *tree = tree_build(profile, &(struct tree_options){ .shape = TREE_CALLERS, .least_share = 0.02 });

	ck_assert_uint_eq(tree->total[METRIC_BYTES][ROOT], profile->total[METRIC_BYTES]);
	ck_assert_uint_gt(tree->count, FUNCTIONS + 1);
	for (size_t i = 0; i < tree->count; i++)
		ck_assert_uint_ge(tree->total[METRIC_BYTES][i] * 50, profile->total[METRIC_BYTES]);
	tree_destroy(tree);
}
END_TEST

START_TEST(filters_combine_and_account_for_what_they_leave_out)
{
	const char *const focus[] = { "[ab]" }, *const ignore[] = { "c" }, *const subsume[] = { "d" };

	write_random_profile(_i);

	const struct profile *profile = forge_load(
		"a", (struct query){ .focus = { focus, 1 }, .ignore = { ignore, 1 }, .subsume = { subsume, 1 } });

	ck_assert_uint_eq(profile->total[METRIC_BYTES], bytes_where("ab", "c", 0));
	ck_assert_uint_eq(profile->total[METRIC_BYTES] + profile->left_out[METRIC_BYTES], profile->run.bytes);
	ck_assert_uint_eq(forge_flat_row(profile, "d").inherited[METRIC_BYTES], 0);
	ck_assert_uint_eq(forge_flat_row(profile, "a").inherited[METRIC_BYTES], bytes_where("a", "c", 0));
	ck_assert_uint_eq(profile->warnings.count, 0);
}
END_TEST

START_TEST(a_pattern_that_matches_nothing_is_pointed_out)
{
	const char *const focus[] = { "pars" };
	struct forge forge = forge_start("app", 1);

	forge_bytes(&forge, "main;parse", 10);
	forge_finish(&forge, "a");
	ck_assert_str_eq(forge_load("a", (struct query){ .focus = { focus, 1 } })->warnings.items[0],
			 "--focus=pars matches no function or module in the profile; did you mean parse?");
	ck_assert_ptr_null(forge_load("a", (struct query){ .processes = { focus, 1 } }));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_node_of_every_shape_has_the_cost_of_its_path, 0, SEEDS);
	tcase_add_loop_test(tests, a_recursive_function_inherits_each_sample_once, 0, SEEDS);
	tcase_add_loop_test(tests, pruning_the_callers_keeps_their_sum, 0, SEEDS);
	tcase_add_loop_test(tests, filters_combine_and_account_for_what_they_leave_out, 0, SEEDS);
	tcase_add_test(tests, a_pattern_that_matches_nothing_is_pointed_out);
}
