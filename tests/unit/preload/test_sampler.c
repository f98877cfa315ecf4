/* Each script is played under many seeds, and its estimates are held to what it really allocated. */
#include "fixture.h"
#include "record/sampler.h"

enum { RUNS = 2000, SITES = 4, GAP = 4096 };

struct run {
	struct sampler sampler;
	int32_t until_sample[TALLY_STRATA];
	double truth[SITES], estimate[SITES], stated_variance[SITES];
};

static void set_gap(struct run *run, uint32_t gap)
{
	sampler_set_gap(&run->sampler, run->until_sample, gap);
}

static void allocate(struct run *run, int site, uint32_t stratum, size_t size)
{
	bool certain = sampler_is_certain(&run->sampler, stratum, size);

	/* Or the fast path would take it, and nobody would record it. */
	REQUIRE(!certain || size > (size_t)run->until_sample[stratum]);

	double bytes = (double)size * (certain ? 1 : sampler_weigh(&run->sampler, run->until_sample, stratum, size));

	run->truth[site] += (double)size;
	run->estimate[site] += bytes;
	run->stated_variance[site] += certain ? 0 : bytes * bytes;
}

/* A fixed stride would hit the same site every time. */
static void in_step_with_the_gap(struct run *run)
{
	set_gap(run, GAP);
	for (int i = 0; i < 400; i++)
		allocate(run, i % SITES, 0, GAP / SITES);
}

static void sizes_around_the_gap(struct run *run)
{
	static const size_t sizes[SITES] = { 32, GAP * 2 / 3, GAP * 3 / 2, 2 * GAP };

	set_gap(run, GAP);
	for (int i = 0; i < 400; i++)
		allocate(run, i % SITES, 0, sizes[i % SITES]);
}

/* Each site is alone in its stratum, and too brief to be sure of a sample. */
static void less_than_one_gap(struct run *run)
{
	set_gap(run, GAP);
	for (int site = 0; site < SITES; site++)
		for (int i = 0; i <= site; i++)
			allocate(run, site, site, GAP * 2 / 11);
}

/* Each site runs just after a change: wider, a little narrower, far narrower, and back from recording everything. */
static void gap_that_changes(struct run *run)
{
	static const uint32_t gaps[SITES] = { 8 * GAP, 3 * GAP, GAP / 4, GAP };

	for (int i = 0; i < 5 * SITES; i++) {
		if (i % SITES == SITES - 1)
			set_gap(run, 0);
		set_gap(run, gaps[i % SITES]);
		for (int block = 0; block < 20; block++)
			allocate(run, i % SITES, block % 2, 48 + 300 * block);
	}
}

static void (*const scripts[])(struct run *) = { in_step_with_the_gap, sizes_around_the_gap, less_than_one_gap,
						 gap_that_changes };

START_TEST(estimates_are_unbiased_and_no_noisier_than_stated)
{
	double errors[SITES] = {}, squares[SITES] = {}, stated[SITES] = {};

	for (uint64_t seed = 0; seed < RUNS; seed++) {
		struct run run = { .sampler.random = seed };

		scripts[_i](&run);
		for (int site = 0; site < SITES; site++) {
			double error = run.estimate[site] - run.truth[site];

			errors[site] += error;
			squares[site] += error * error;
			stated[site] += run.stated_variance[site];
		}
	}
	for (int site = 0; site < SITES; site++) {
		/* A sum of unbiased errors has the sum of their squares as its variance: allow four deviations. */
		ck_assert_double_le(errors[site] * errors[site], 16 * squares[site]);
		/* The variance that was seen is itself off by sqrt(2 / RUNS), or 3%. */
		ck_assert_double_le(squares[site], 1.12 * stated[site]);
	}
}
END_TEST

START_TEST(a_burst_is_off_by_a_gap_at_each_end_at_most)
{
	for (uint64_t seed = 0; seed < RUNS / 10; seed++) {
		struct run run = { .sampler.random = seed };

		set_gap(&run, GAP);
		for (int site = 0; site < SITES; site++) {
			for (int i = 0; i < 5000; i++)
				allocate(&run, site, 0, 80);

			double error = run.estimate[site] - run.truth[site];

			REQUIRE(error > -2 * GAP && error < 2 * GAP);
		}
	}
}
END_TEST

/* Or a program that makes only large blocks would have every one recorded, however long it ran. */
START_TEST(a_block_stops_being_certain_as_the_gap_widens)
{
	struct run run = {};

	for (uint32_t gap = GAP / 4; gap <= 4 * GAP; gap += gap / 8)
		set_gap(&run, gap);
	ck_assert(!sampler_is_certain(&run.sampler, 0, GAP));
}
END_TEST

START_TEST(without_a_gap_every_block_is_certain)
{
	struct run run = {};

	set_gap(&run, GAP);
	set_gap(&run, 0);
	for (uint32_t stratum = 0; stratum < TALLY_STRATA; stratum++)
		allocate(&run, 0, stratum, 8);
	ck_assert_double_eq(run.estimate[0], run.truth[0]);
	ck_assert_double_eq(run.stated_variance[0], 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, estimates_are_unbiased_and_no_noisier_than_stated, 0,
			    sizeof(scripts) / sizeof(*scripts));
	tcase_add_test(tests, a_burst_is_off_by_a_gap_at_each_end_at_most);
	tcase_add_test(tests, a_block_stops_being_certain_as_the_gap_widens);
	tcase_add_test(tests, without_a_gap_every_block_is_certain);
}
