/* Ticks and samples are brought into line with the totals that are known. */
#include <sys/stat.h>

#include "forge.h"
#include "unit.h"

static const struct query plain;

static struct raw_row sampled(uint64_t bytes, int64_t live)
{
	return (struct raw_row){ .key = { .measure = RAW_HEAP, .flags = RAW_SAMPLED },
				 .amount = bytes,
				 .count = bytes / 10,
				 .live = live,
				 .variance = (float)bytes * 100 };
}

START_TEST(sampled_rows_are_scaled_and_exact_ones_are_not)
{
	struct forge forge = forge_start("app", 1);

	forge_bytes(&forge, "exact", 1000);
	forge_row(&forge, "one", sampled(10000, 0));
	forge_row(&forge, "three", sampled(30000, 0));
	forge.thread.bytes = 1000 + 44001;
	forge_finish(&forge, "a");

	const struct profile *profile = forge_load("a", plain);

	ck_assert_uint_eq(profile->total[METRIC_BYTES], 45001);
	ck_assert_uint_eq(forge_flat_row(profile, "exact").own[METRIC_BYTES], 1000);
	ck_assert_uint_eq(forge_flat_row(profile, "exact").own_error[METRIC_BYTES], 100); /* one sample's worth */
	ck_assert_uint_eq(forge_flat_row(profile, "one").own[METRIC_BYTES], 11000);
	/* 1.96 * sqrt(1.1e6 * (1 - 1 / 4)), and the rest is exactly as uncertain. */
	ck_assert_uint_eq(forge_flat_row(profile, "one").own_error[METRIC_BYTES], 1780);
	ck_assert_uint_eq(forge_flat_row(profile, "three").own_error[METRIC_BYTES], 1780);
	ck_assert_uint_eq(forge_flat_row(profile, "MAIN").inherited_error[METRIC_BYTES], 0);
}
END_TEST

START_TEST(a_large_sample_of_a_tiny_heap_does_not_raise_the_peak)
{
	struct forge forge = forge_start("app", 1);

	forge_row(&forge, "churn", sampled(1 << 30, 1 << 19));
	forge_row(&forge, "freed elsewhere", sampled(1 << 19, 1 << 19));
	forge_row(&forge, "freed elsewhere", sampled(0, -(1 << 19)));
	forge.header.heap.now = 64;
	forge.header.heap.peak = 100;
	forge_finish(&forge, "a");

	const struct profile *profile = forge_load("a", plain);

	ck_assert_uint_eq(profile->total[METRIC_PEAK], 100);
	ck_assert_uint_eq(forge_flat_row(profile, "churn").own[METRIC_LIVE], 64);
	ck_assert_uint_eq(forge_flat_row(profile, "freed elsewhere").own[METRIC_LIVE], 0);
}
END_TEST

START_TEST(a_heap_is_an_estimate_though_no_sampled_block_is_live)
{
	struct forge forge = forge_start("app", 1);

	forge_row(&forge, "churn", sampled(1 << 30, 0));
	forge.header.heap.now = forge.header.heap.peak = 100;
	forge_finish(&forge, "a");

	const struct profile *profile = forge_load("a", plain);

	ck_assert(profile_estimates_total(profile, METRIC_LIVE) && profile_estimates_total(profile, METRIC_PEAK));
	ck_assert(!profile_estimates_total(profile, METRIC_BYTES));
}
END_TEST

START_TEST(the_end_is_the_peak_when_rows_are_newer_than_the_gauge)
{
	struct forge forge = forge_start("app", 1);

	forge_row(&forge, "f",
		  (struct raw_row){
			  .key.measure = RAW_HEAP, .amount = 900, .live = 900, .at_peak = 500, .peak_epoch = 1 });
	forge.header.heap.now = forge.header.heap.peak = 500;
	forge.header.end_kind = RAW_END_UNKNOWN;
	forge_finish(&forge, "a");
	ck_assert_uint_eq(forge_load("a", plain)->total[METRIC_PEAK], 900);
}
END_TEST

START_TEST(time_that_no_tick_saw_goes_to_system)
{
	struct forge forge = forge_start("app", 1);

	forge_time(&forge, "f", 400 * MS);
	forge.thread.overhead_ns = 20 * MS;
	forge.thread.paused_ns = 100 * MS;
	forge.thread.cpu_ns = forge.header.latest.user_ns = 600 * MS;
	forge_finish(&forge, "a");

	const struct profile *profile = forge_load("a", (struct query){ .all = true });
	uint64_t phases_ns = 0;

	ck_assert_uint_eq(forge_flat_row(profile, "f").own[METRIC_TIME], 400 * MS);
	ck_assert_uint_eq(forge_flat_row(profile, "SYSTEM").own[METRIC_TIME], 80 * MS);
	ck_assert_uint_eq(forge_flat_row(profile, "OVERHEAD_of").own[METRIC_TIME], 20 * MS);
	ck_assert_uint_eq(profile->total[METRIC_TIME], 480 * MS);
	ck_assert_uint_eq(profile->run.programs.items[0].time_ns, 480 * MS);
	ck_assert_uint_eq(forge_flat_row(profile, "MAIN").inherited[METRIC_TIME], 480 * MS);
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		phases_ns += profile->run.phases[phase].cpu_ns;
	ck_assert_uint_eq(phases_ns, 600 * MS);
}
END_TEST

START_TEST(ticks_never_claim_more_than_the_clock)
{
	struct forge forge = forge_start("app", 1);

	forge_time(&forge, "f", 400 * MS);
	forge.thread.cpu_ns = forge.header.latest.user_ns = 50 * MS;
	forge_finish(&forge, "a");
	ck_assert_uint_eq(forge_load("a", plain)->total[METRIC_TIME], 50 * MS);
}
END_TEST

START_TEST(a_killed_process_keeps_the_ticks_after_its_last_census)
{
	struct forge forge = forge_start("app", 1);

	forge_time(&forge, "f", 400 * MS);
	forge.header.latest.user_ns = 50 * MS;
	forge.header.end_kind = RAW_END_UNKNOWN;
	forge_finish(&forge, "a");
	ck_assert_uint_eq(forge_load("a", plain)->total[METRIC_TIME], 400 * MS);
}
END_TEST

START_TEST(time_before_an_exec_counts_once)
{
	const char *const real[] = { "real" };
	struct forge launcher = forge_start("launcher", 5), program = forge_start("/bin/real", 5);

	forge_time(&launcher, "launch", 100 * MS);
	launcher.header.end_kind = RAW_END_EXEC;
	forge_finish(&launcher, "a");
	forge_time(&program, "work", 200 * MS);
	program.header.latest.user_ns += 100 * MS;
	program.header.start_monotonic_ns = 1000 * MS;
	ck_assert_int_eq(mkdir("a.d", 0700), 0);
	forge_finish(&program, "a.d/b");

	const struct profile *profile = forge_load("a", plain);

	ck_assert_uint_eq(profile->total[METRIC_TIME], 300 * MS);
	ck_assert_str_eq(profile->run.processes.items[profile->run.main_process].program, "real");
	ck_assert_uint_eq(forge_load("a", (struct query){ .processes = { real, 1 } })->total[METRIC_TIME], 200 * MS);
}
END_TEST

START_TEST(ranks_show_their_least_mean_and_greatest)
{
	for (int rank = 0; rank < 3; rank++) {
		struct forge forge = forge_start("app", 1);

		forge_time(&forge, "solve;solve", (rank == 1 ? 400 : 100) * MS);
		if (rank == 2)
			forge_time(&forge, "write", 60 * MS);
		forge.header.rank = rank;
		forge.header.run_id = rank;
		forge_finish(&forge, (char[]){ (char)('a' + rank), '\0' });
	}

	const struct profile *profile = forge_load("c a b", plain);
	struct spread solve = profile->centres.items[forge_flat_row(profile, "solve").centre].spread;
	struct spread write = profile->centres.items[forge_flat_row(profile, "write").centre].spread;

	ck_assert(solve.least == 100 * MS && solve.mean == 200 * MS && solve.greatest == 400 * MS);
	ck_assert_uint_eq(solve.greatest_rank, 1);
	ck_assert(write.least == 0 && write.mean == 20 * MS && write.greatest_rank == 2);
}
END_TEST

START_TEST(the_command_keeps_empty_arguments)
{
	struct forge forge = forge_start("", 1);

	forge.header.command = forge_chunk(&forge, RAW_STRING, "app\0a b\0", sizeof("app\0a b\0"));
	forge_finish(&forge, "a");
	ck_assert_str_eq(forge_load("a", plain)->run.processes.items[0].command, "app 'a b' ''");
}
END_TEST

START_TEST(heap_that_was_freed_but_stays_resident_is_slack)
{
	struct forge forge = forge_start("app", 1);
	const struct raw_census full = {
		.number = 1, .usage.time_ns = 100 * MS, .heap = 500, .heap_usable = 600, .rss = 700
	};
	const struct raw_census freed = {
		.number = 2, .usage.time_ns = 200 * MS, .heap = 10, .heap_usable = 16, .rss = 1000, .file_rss = 50
	};

	forge_chunk(&forge, RAW_CENSUS, &full, sizeof(full));
	forge_chunk(&forge, RAW_CENSUS, &freed, sizeof(freed));
	forge.header.at_start.max_rss = forge.header.latest.max_rss = 9000; /* its parent's */
	forge_finish(&forge, "a");

	const struct run *run = &forge_load("a", plain)->run;

	ck_assert(run->rss.heap == 10 && run->rss.slack == 590 && run->rss.files == 50 && run->rss.rest == 350);
	ck_assert_uint_eq(run->max_rss, 1000);
}
END_TEST

/* The mean time of a tick, the rate that was asked for, and the period to show. */
static const uint64_t periods[][3] = {
	{ 4015000, 250, 4000000 }, { 4320000, 250, 4000000 },	{ 4015000, 1000, 4000000 },
	{ 3340000, 300, 3333000 }, { 10060000, 250, 10000000 },
};

START_TEST(late_ticks_do_not_make_the_period_odd)
{
	struct forge forge = forge_start("app", 1);

	forge_row(&forge, "f", (struct raw_row){ .key.measure = RAW_TIME, .amount = 10 * periods[_i][0], .count = 10 });
	forge.header.rate_hz = periods[_i][1];
	forge_finish(&forge, "a");

	const struct run *run = &forge_load("a", plain)->run;

	ck_assert_uint_eq(run->tick_ns, periods[_i][0]);
	ck_assert_uint_eq(run->period_ns, periods[_i][2]);
}
END_TEST

START_TEST(rounding_is_not_taken_for_unseen_time)
{
	struct forge forge = forge_start("app", 1);

	forge_time(&forge, "f", 4 * MS);
	forge_time(&forge, "g", 4 * MS);
	forge_time(&forge, "h", 4 * MS);
	forge.thread.cpu_ns = 11 * MS;
	forge.header.latest.user_ns = 10 * MS;
	forge_finish(&forge, "a");
	ck_assert_uint_eq(forge_flat_row(forge_load("a", plain), "SYSTEM").own[METRIC_TIME], 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, late_ticks_do_not_make_the_period_odd, 0, sizeof(periods) / sizeof(*periods));
	tcase_add_test(tests, rounding_is_not_taken_for_unseen_time);
	tcase_add_test(tests, the_command_keeps_empty_arguments);
	tcase_add_test(tests, heap_that_was_freed_but_stays_resident_is_slack);
	tcase_add_test(tests, sampled_rows_are_scaled_and_exact_ones_are_not);
	tcase_add_test(tests, a_large_sample_of_a_tiny_heap_does_not_raise_the_peak);
	tcase_add_test(tests, a_heap_is_an_estimate_though_no_sampled_block_is_live);
	tcase_add_test(tests, the_end_is_the_peak_when_rows_are_newer_than_the_gauge);
	tcase_add_test(tests, time_that_no_tick_saw_goes_to_system);
	tcase_add_test(tests, ticks_never_claim_more_than_the_clock);
	tcase_add_test(tests, a_killed_process_keeps_the_ticks_after_its_last_census);
	tcase_add_test(tests, time_before_an_exec_counts_once);
	tcase_add_test(tests, ranks_show_their_least_mean_and_greatest);
}
