/* The block table against a plain array. It never reads a block, so the addresses need not be mapped. */
#include "fixture.h"
#include "record/blocks.h"
#include "record/sweep.h"

#include <sys/resource.h>

enum { PLACES = 1 << 14, STEPS = 300000 };

static const struct layout {
	uintptr_t start, stride;
	uint64_t largest;
} layouts[] = {
	{ 0x555555550000, 8, 8 },			/* as dense as any allocator */
	{ 0x10010, 48, 40 },				/* just above the lowest address */
	{ 0x7f003ffff010, 4096, 4000 },			/* across a GiB boundary */
	{ 0x7ffe00000000, 1 << 16, 1 << 16 },		/* one to a region */
	{ 0x200000000010, (1 << 20) + 16, 1ULL << 40 }, /* sizes of any width */
	{ 0x55555555fc10, 8, 8 },			/* crowded at one end of a region, and all over the next */
};

static const struct layout *layout;
static struct block model[PLACES]; /* row 0: not there */

static void use_layout(int index)
{
	layout = &layouts[index];
}

static uintptr_t address_of(size_t place)
{
	return layout->start + place * layout->stride;
}

static struct block *model_of(const struct block *block)
{
	size_t place = (block->address - layout->start) / layout->stride;

	REQUIRE(place < PLACES);
	return &model[place];
}

static bool same(const struct block *a, const struct block *b)
{
	return a->address == b->address && a->size == b->size && a->row == b->row && a->weight == b->weight &&
	       a->birth == b->birth && a->stage == b->stage && a->sampled == b->sampled;
}

static struct block any_block(uint64_t *random, size_t place)
{
	bool sampled = random_below(random, 2);

	return (struct block){ .address = address_of(place),
			       .size = layout->largest -
				       random_below(random, random_below(random, 2) ? 3 : layout->largest + 1),
			       .row = 1 + random_below(random, UINT32_MAX),
			       .weight = sampled ? 1 + random_below(random, BLOCK_HEAVIEST) : 1,
			       .birth = random_below(random, UINT16_MAX + 1),
			       .sampled = sampled };
}

static void add(struct block block)
{
	struct block stale, *known = model_of(&block);

	REQUIRE(blocks_add(&block, &stale) == (known->row ? BLOCKS_REPLACED : BLOCKS_ADDED));
	REQUIRE(!known->row || same(&stale, known));
	*known = block;
}

static void take_out(size_t place)
{
	struct block block;

	REQUIRE(blocks_may_hold(address_of(place)) == (model[place].row != 0));
	REQUIRE(blocks_remove(address_of(place), &block) == (model[place].row != 0));
	REQUIRE(!model[place].row || same(&block, &model[place]));
	model[place].row = 0;
}

/* Fills and drains by turns. Each thread has every THREADS-th place, so all share every region. */
static void *shuffle(void *thread)
{
	uint64_t random = (uintptr_t)thread;

	for (int step = 0; step < STEPS; step++) {
		size_t place = random_below(&random, PLACES / THREADS) * THREADS + (uintptr_t)thread;

		if (random_below(&random, 10) < (step / (STEPS / 5) % 2 ? 1 : 9))
			add(any_block(&random, place));
		else
			take_out(place);
	}
	return nullptr;
}

static void strike_off(struct block *block, void *)
{
	REQUIRE(same(block, model_of(block)));
	model_of(block)->row = 0;
}

static void assert_table_is_the_model(void)
{
	blocks_each(strike_off, nullptr);
	for (size_t place = 0; place < PLACES; place++)
		REQUIRE(!model[place].row);
}

START_TEST(a_block_comes_out_as_it_went_in)
{
	use_layout(_i);
	for (uintptr_t thread = 0; thread < THREADS; thread++)
		shuffle((void *)thread);
	assert_table_is_the_model();
}
END_TEST

START_TEST(threads_that_share_regions_lose_nothing)
{
	use_layout(_i);
	fixture_in_threads(shuffle);
	assert_table_is_the_model();
}
END_TEST

/* Filling in order crowds a region's first table, and makes the next region's as large as this one became. */
START_TEST(blocks_that_come_in_order_are_all_found)
{
	uint64_t random = 0;

	use_layout(_i);
	for (size_t place = 0; place < PLACES; place++)
		add(any_block(&random, place));
	for (size_t place = 0; place < PLACES; place++)
		take_out(place);
	assert_table_is_the_model();
}
END_TEST

static uint16_t now;

static void promote(struct block *block, void *visits)
{
	REQUIRE(same(block, model_of(block)));
	block->stage = block_has_aged(block->birth, now) ? BLOCK_OLD : BLOCK_YOUNG;
	block->row = block->row % 1000 + 1;
	*model_of(block) = *block;
	++*(size_t *)visits;
}

static size_t sweep_at(uint64_t ns)
{
	size_t visits = 0;

	now = block_clock(ns);
	sweep_due_blocks(now, promote, &visits);
	return visits;
}

START_TEST(a_sweep_visits_a_block_when_new_and_when_it_turns_old)
{
	/* The clock wraps in between. */
	const uint64_t birth_ns = (1ULL << (BLOCK_CLOCK_SHIFT + 16)) - 30 * NS_PER_MS;
	uint64_t random = _i;

	use_layout(_i);
	for (size_t place = 0; place < PLACES; place++) {
		struct block block = any_block(&random, place);

		block.birth = block_clock(birth_ns);
		add(block);
	}
	ck_assert_uint_eq(sweep_at(birth_ns), PLACES);
	ck_assert_uint_eq(sweep_at(birth_ns + RAW_YOUNG_MS / 2 * NS_PER_MS), 0);
	for (size_t place = 0; place < PLACES; place += 2)
		take_out(place);
	ck_assert_uint_eq(sweep_at(birth_ns + RAW_YOUNG_MS * 2 * NS_PER_MS), PLACES / 2);
	ck_assert_uint_eq(sweep_at(birth_ns + RAW_YOUNG_MS * 4 * NS_PER_MS), 0);
	assert_table_is_the_model();
}
END_TEST

START_TEST(without_memory_new_blocks_are_refused_and_old_ones_kept)
{
	uint64_t random = 0;
	size_t place = 0;
	struct block block, stale;

	use_layout(4);
	for (; place < 100; place++)
		add(any_block(&random, place));
	ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){ 0, RLIM_INFINITY }), 0);
	for (; place < PLACES && (block = any_block(&random, place), blocks_add(&block, &stale) == BLOCKS_ADDED);
	     place++)
		model[place] = block;
	setrlimit(RLIMIT_AS, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	ck_assert_uint_lt(place, PLACES);
	assert_table_is_the_model();
}
END_TEST

void add_tests(TCase *tests)
{
	const int count = sizeof(layouts) / sizeof(*layouts);

	tcase_add_loop_test(tests, a_block_comes_out_as_it_went_in, 0, count);
	tcase_add_loop_test(tests, threads_that_share_regions_lose_nothing, 0, count);
	tcase_add_loop_test(tests, a_sweep_visits_a_block_when_new_and_when_it_turns_old, 0, count);
	tcase_add_loop_test(tests, blocks_that_come_in_order_are_all_found, 0, count);
	tcase_add_test(tests, without_memory_new_blocks_are_refused_and_old_ones_kept);
}
