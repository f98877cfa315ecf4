#include "fixture.h"
#include "record/filter.h"

enum { BLOCKS = 1 << 15 };

static const void *any_address(uint64_t *random)
{
	return (const void *)(uintptr_t)(random_below(random, 1 << 28) * 16 + 16);
}

START_TEST(a_followed_block_is_never_let_by)
{
	static const void *blocks[BLOCKS];
	uint64_t random = _i;

	filter_open();
	for (int step = 0; step < 10 * BLOCKS; step++) {
		const void **block = &blocks[random_below(&random, BLOCKS)];

		if (*block) {
			REQUIRE(!filter_lets_by(*block) && filter_may_hold(*block));
			filter_remove(*block);
			*block = nullptr;
		} else {
			filter_add(*block = any_address(&random));
		}
	}
	for (int i = 0; i < BLOCKS; i++)
		if (blocks[i])
			filter_remove(blocks[i]);
	for (size_t i = 1; i < sizeof(filter_cells); i++)
		REQUIRE(filter_cells[i] == FILTER_OPEN);
}
END_TEST

START_TEST(a_cell_with_one_block_tells_most_others_from_it)
{
	const uintptr_t address = 0x555555551230, same_cell = 1ULL << 32;
	int mistaken = 0;

	filter_add((const void *)address);
	for (uintptr_t i = 1; i <= 1000; i++)
		mistaken += filter_may_hold((const void *)(address + i * same_cell));
	ck_assert_int_lt(mistaken, 50);
}
END_TEST

START_TEST(a_cell_that_overflows_goes_on_holding)
{
	const uintptr_t address = 0x555555551230, same_cell = 1ULL << 32;

	for (uintptr_t i = 0; i < 300; i++)
		filter_add((const void *)(address + i * same_cell));
	for (uintptr_t i = 0; i < 300; i++) {
		ck_assert(filter_may_hold((const void *)(address + i * same_cell)));
		filter_remove((const void *)(address + i * same_cell));
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_followed_block_is_never_let_by, 0, 4);
	tcase_add_test(tests, a_cell_with_one_block_tells_most_others_from_it);
	tcase_add_test(tests, a_cell_that_overflows_goes_on_holding);
}
