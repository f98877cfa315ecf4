/* The live total, from blocks that all have one footprint and so differ only in what we must estimate. */
#include "fixture.h"
#include "record/level.h"

enum { FOOTPRINT = 32, WEIGHT = 50, SAMPLES = 400, BLOCKS = WEIGHT * SAMPLES };

static struct level whole;

/* Makes or frees BLOCKS blocks, in a batch for each sample. With `churn`, as many of another size come and go. */
static void change_heap(int sign, size_t size, bool churn)
{
	level_start(true);
	for (int i = 0; i < SAMPLES; i++) {
		struct level change = {};
		int64_t others = WEIGHT - 1, churned = churn ? others : 0;
		double slack = (double)(FOOTPRINT - size) / (churn ? 2 : 1);

		level_add_others(&change, (sign > 0 ? others : 0) + churned, (sign < 0 ? others : 0) + churned,
				 sign * others * FOOTPRINT, slack);
		level_add_sample(&change, sign, size, FOOTPRINT, WEIGHT);
		REQUIRE(level_report(&change, 0, &whole));
	}
}

START_TEST(a_heap_that_only_grows_is_known)
{
	change_heap(1, 4, false);
	change_heap(1, 24, false);
	ck_assert_double_eq_tol((double)level_bytes(&whole), BLOCKS * (4 + 24), 10);
	ck_assert(!level_lacks_samples(&whole));
}
END_TEST

START_TEST(samples_tell_which_kind_was_freed)
{
	change_heap(1, 4, false);
	change_heap(1, 24, false);
	change_heap(-1, 24, false);
	ck_assert_double_eq_tol((double)level_bytes(&whole), BLOCKS * 4, BLOCKS * 0.2);
}
END_TEST

START_TEST(samples_tell_survivors_from_churn)
{
	change_heap(1, 4, true);
	ck_assert_double_eq_tol((double)level_bytes(&whole), BLOCKS * 4, BLOCKS * 0.2);
}
END_TEST

START_TEST(blocks_of_known_slack_do_not_speak_for_the_rest)
{
	change_heap(1, 4, true);
	change_heap(1, 24, false);
	ck_assert_double_eq_tol((double)level_bytes(&whole), BLOCKS * (4 + 24), BLOCKS * 0.5);
}
END_TEST

START_TEST(a_few_large_blocks_take_their_slack_with_them)
{
	enum { LARGE = 100000, SLACK = 14000, COUNT = 20 };
	struct level change = {};

	change_heap(1, 16, false);
	level_add_others(&change, COUNT, 0, (int64_t)COUNT * LARGE, SLACK);
	ck_assert(level_report(&change, 0, &whole));
	level_add_others(&change, 0, COUNT, (int64_t)-COUNT * LARGE, 0);
	ck_assert(level_report(&change, 0, &whole));
	ck_assert_double_eq_tol((double)level_bytes(&whole), BLOCKS * 16, BLOCKS * 0.5);
}
END_TEST

/* One thread may report a sample's free before another reports its birth. */
START_TEST(samples_that_cancel_leave_the_heap_within_its_footprint)
{
	struct level change = {};

	level_add_others(&change, 1001, 1, 96000, 8);
	level_add_sample(&change, 1, 88, 96, 100);
	level_add_sample(&change, 1, 88, 96, 100);
	level_add_sample(&change, -1, 24, 49, 100);
	ck_assert(level_report(&change, 0, &whole));
	ck_assert_int_le(level_bytes(&whole), level_footprint(&whole));
}
END_TEST

START_TEST(losing_its_samples_does_not_make_a_heap_grow)
{
	change_heap(1, 4, true);

	int64_t full = level_bytes(&whole);

	for (int i = 0; i < SAMPLES; i++) {
		struct level change = {};

		level_add_sample(&change, -1, 4, FOOTPRINT, WEIGHT);
		REQUIRE(level_report(&change, 0, &whole));
		ck_assert_int_le(level_bytes(&whole), full);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_heap_that_only_grows_is_known);
	tcase_add_test(tests, samples_tell_which_kind_was_freed);
	tcase_add_test(tests, samples_tell_survivors_from_churn);
	tcase_add_test(tests, blocks_of_known_slack_do_not_speak_for_the_rest);
	tcase_add_test(tests, a_few_large_blocks_take_their_slack_with_them);
	tcase_add_test(tests, samples_that_cancel_leave_the_heap_within_its_footprint);
	tcase_add_test(tests, losing_its_samples_does_not_make_a_heap_grow);
}
