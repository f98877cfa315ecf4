#include "fixture.h"
#include "stack/tree.h"

enum { PATHS = 20000, LONGEST = 24 };

struct path {
	size_t length;
	uint64_t frames[LONGEST];
};

static uint32_t leaves[THREADS][PATHS];

/* Mostly a few children to a node, so that paths share prefixes; now and then thousands. */
static struct path path_of(uint64_t seed, size_t number)
{
	uint64_t random = seed * PATHS + number;
	struct path path = { .length = 1 + random_below(&random, LONGEST) };

	for (size_t i = 0; i < path.length; i++) {
		uint64_t choices = random_below(&random, 8) ? 2 : 5000;

		path.frames[i] = raw_frame(RAW_TAG_CALL, 0, random_below(&random, choices) << 4 * (i % 8));
	}
	return path;
}

static uint32_t descend(struct series *nodes, const struct path *path)
{
	uint32_t node = 0;

	for (size_t i = 0; i < path->length; i++)
		node = tree_child(nodes, node, path->frames[i]);
	return node;
}

/* How many frames the node's stack has. They must be the path's, in order, with some left out at most. */
static size_t frames_spelt(uint32_t ref, const struct path *path)
{
	size_t left = path->length, found = 0;

	for (const struct raw_node *node; ref; ref = node->parent, found++, left--) {
		for (node = arena_at(ref); left && path->frames[left - 1] != node->frame;)
			left--;
		REQUIRE(left > 0);
	}
	return found;
}

START_TEST(a_stack_spells_its_path_and_is_stored_once)
{
	struct series nodes = {};

	fixture_open_profile(0);
	for (size_t i = 0; i < PATHS; i++) {
		const struct path path = path_of(_i, i);

		leaves[0][i] = descend(&nodes, &path);
		REQUIRE(frames_spelt(leaves[0][i], &path) == path.length);
	}

	size_t stored = fixture_each_record(RAW_NODE, nullptr, nullptr);

	for (size_t i = 0; i < PATHS; i++) {
		const struct path path = path_of(_i, i);

		REQUIRE(descend(&nodes, &path) == leaves[0][i]);
	}
	ck_assert_uint_eq(fixture_each_record(RAW_NODE, nullptr, nullptr), stored);
	ck_assert_uint_gt(header->end, RAW_REF_UNIT << ARENA_SEGMENT_BITS); /* the tree spans several mappings */
	ck_assert_uint_eq(header->losses[RAW_LOSS_STACKS], 0);
}
END_TEST

static void *add_all_paths(void *thread)
{
	struct series nodes = {};

	for (size_t i = 0; i < PATHS; i++) {
		const struct path path = path_of(0, i);

		leaves[(uintptr_t)thread][i] = descend(&nodes, &path);
	}
	return nullptr;
}

START_TEST(threads_that_add_the_same_stacks_get_the_same_nodes)
{
	fixture_open_profile(0);
	fixture_in_threads(add_all_paths);
	for (size_t i = 0; i < PATHS; i++) {
		const struct path path = path_of(0, i);

		REQUIRE(frames_spelt(leaves[0][i], &path) == path.length);
		for (int thread = 1; thread < THREADS; thread++)
			REQUIRE(leaves[thread][i] == leaves[0][i]);
	}
}
END_TEST

START_TEST(a_full_file_gives_callers_counts_the_loss_and_finds_old_stacks)
{
	const struct path first = path_of(_i, 0);
	struct series nodes = {};
	size_t shortened = 0;

	fixture_open_profile(256 << 10);

	uint32_t leaf = descend(&nodes, &first);

	for (size_t i = 1; i < PATHS; i++) {
		const struct path path = path_of(_i, i);

		shortened += frames_spelt(descend(&nodes, &path), &path) < path.length;
	}
	ck_assert_uint_gt(shortened, 0);
	ck_assert_uint_ge(header->losses[RAW_LOSS_STACKS], shortened);
	ck_assert_uint_eq(descend(&nodes, &first), leaf);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_stack_spells_its_path_and_is_stored_once, 0, SEEDS);
	tcase_add_loop_test(tests, threads_that_add_the_same_stacks_get_the_same_nodes, 0, SEEDS);
	tcase_add_loop_test(tests, a_full_file_gives_callers_counts_the_loss_and_finds_old_stacks, 0, SEEDS);
}
