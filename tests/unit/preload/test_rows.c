#include "fixture.h"
#include "record/rows.h"

enum { NODES = 600, KEYS_PER_NODE = 16, KEYS = NODES * KEYS_PER_NODE, MOMENTS = 60, FOLLOWED = 200 };

static uint32_t nodes[NODES], found[THREADS][KEYS];

/* nodes[0] is the root. */
static void grow_tree(uint64_t limit)
{
	struct series series = {};

	fixture_open_profile(limit);
	for (size_t i = 1; i < NODES; i++)
		nodes[i] = tree_child(&series, nodes[i / 3], i);
}

/* Keys of one node differ in a single field each. */
static struct raw_key key_of(size_t number)
{
	return (struct raw_key){ .node = nodes[number / KEYS_PER_NODE],
				 .measure = RAW_HEAP,
				 .detail = number & 1,
				 .kind = number >> 1 & 1,
				 .size_class = number >> 2 & 1,
				 .flags = number >> 3 & 1 };
}

static void *count_at_random(void *thread)
{
	struct rows rows = { .owner = 1 + (uintptr_t)thread };
	uint64_t random = (uintptr_t)thread;

	for (int step = 0; step < 20 * KEYS; step++) {
		size_t number = step < KEYS ? (size_t)step : random_below(&random, KEYS);
		const struct raw_key key = key_of(number);
		uint32_t ref = rows_find(&rows, key), *first = &found[(uintptr_t)thread][number];

		*first = *first ?: ref;
		REQUIRE(ref && ref == *first && memcmp(&row_at(ref)->key, &key, sizeof(key)) == 0);
		REQUIRE(rows_own_twin(&rows, LOAD(found[0][number]) ?: ref) == ref);
		row_at(ref)->count++;
	}
	return nullptr;
}

static void add_count(const void *row, void *sum)
{
	*(uint64_t *)sum += ((const struct raw_row *)row)->count;
}

START_TEST(each_thread_has_one_row_for_each_key)
{
	uint64_t sum = 0;

	grow_tree(0);
	fixture_in_threads(count_at_random);
	ck_assert_uint_eq(fixture_each_record(RAW_ROW, add_count, &sum), THREADS * KEYS);
	ck_assert_uint_eq(sum, THREADS * 20 * KEYS);
}
END_TEST

static bool is_under(uint32_t node, uint32_t caller)
{
	while (node && node != caller)
		node = ((const struct raw_node *)arena_at(node))->parent;
	return node == caller;
}

START_TEST(a_full_file_charges_a_caller_and_keeps_the_total)
{
	struct rows rows = { .owner = 1 };
	uint64_t random = _i, sum = 0;

	grow_tree(128 << 10);
	for (int step = 0; step < KEYS; step++) {
		const struct raw_key key = key_of(random_below(&random, KEYS));
		uint32_t ref = rows_find(&rows, key);

		REQUIRE(ref && is_under(key.node, row_at(ref)->key.node) && row_at(ref)->key.flags == key.flags);
		row_at(ref)->count++;
	}
	ck_assert_uint_gt(header->losses[RAW_LOSS_STACKS], 0);
	fixture_each_record(RAW_ROW, add_count, &sum);
	ck_assert_uint_eq(sum, KEYS);
}
END_TEST

struct question {
	uint32_t row, census;
	int64_t live;
};

static void read_history(const void *record, void *context)
{
	const struct raw_history *history = record;
	struct question *question = context;

	if (history->row == question->row && history->census <= question->census)
		question->live = history->live;
}

/* As Note [History and peak] tells a reader to. */
static int64_t live_at(uint32_t ref, uint32_t census)
{
	struct question question = { ref, census, 0 };

	if (census > row_at(ref)->census)
		return row_at(ref)->live;
	fixture_each_record(RAW_HISTORY, read_history, &question);
	return question.live;
}

START_TEST(rows_tell_what_they_held_at_each_census_and_at_the_peak)
{
	static int64_t live[FOLLOWED], at_peak[FOLLOWED], at_census[MOMENTS + 1][FOLLOWED];
	struct rows rows = { .owner = 1 };
	uint64_t random = _i;

	grow_tree(0);
	while (header->census_count < MOMENTS) {
		size_t number = random_below(&random, FOLLOWED);
		int64_t change = random_below(&random, 3) ? (int64_t)random_below(&random, 9) - 3 : -live[number];

		rows_change_live(&rows, rows_find(&rows, key_of(number)), &header->heap, change, 0);
		live[number] += change;
		if (!random_below(&random, FOLLOWED))
			memcpy(at_census[++header->census_count], live, sizeof(live));
		if (!random_below(&random, FOLLOWED)) {
			header->heap.peak_epoch++;
			memcpy(at_peak, live, sizeof(live));
		}
	}
	for (size_t number = 0; number < FOLLOWED; number++) {
		uint32_t ref = rows_find(&rows, key_of(number));
		const struct raw_row *row = row_at(ref);

		REQUIRE((row->peak_epoch == header->heap.peak_epoch ? row->at_peak : row->live) == at_peak[number]);
		for (uint32_t census = 1; census <= MOMENTS; census++)
			REQUIRE(live_at(ref, census) == at_census[census][number]);
	}
}
END_TEST

START_TEST(a_size_class_ends_at_its_power_of_two)
{
	ck_assert_uint_eq(rows_size_class(0), 0);
	for (unsigned bits = 0; bits < 63; bits++) {
		ck_assert_uint_eq(rows_size_class(1ULL << bits), bits);
		ck_assert_uint_eq(rows_size_class((1ULL << bits) + 1), bits + 1);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_thread_has_one_row_for_each_key, 0, SEEDS);
	tcase_add_loop_test(tests, a_full_file_charges_a_caller_and_keeps_the_total, 0, SEEDS);
	tcase_add_loop_test(tests, rows_tell_what_they_held_at_each_census_and_at_the_peak, 0, SEEDS);
	tcase_add_test(tests, a_size_class_ends_at_its_power_of_two);
}
