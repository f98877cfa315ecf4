#include <string.h>
#include <sys/stat.h>

#include "forge.h"
#include "model/history.h"
#include "model/retainers.h"
#include "unit.h"

static struct raw_row holding(int64_t live, uint32_t census, int64_t at_peak, uint8_t flags)
{
	return (struct raw_row){ .key = { .measure = RAW_HEAP, .flags = flags },
				 .amount = 100000,
				 .count = 1000,
				 .live = live,
				 .census = census,
				 .at_peak = at_peak,
				 .peak_epoch = 1 };
}

/* Censuses at 0.1 to 0.9 s. `leak` gains 100 bytes for each, and 100 more by the end. `cache` gets 2,000 before the
 * fifth. `spike` holds 50,000 at 0.25 s alone. Sampled rows record twice the truth. */
static void write_server(const char *path, uint8_t flags, uint64_t start_ns)
{
	struct forge forge = forge_start("server", 1 + start_ns / MS);
	int64_t noise = flags ? 2 : 1;
	uint32_t leak = forge_row(&forge, "main;leak", holding(1000 * noise, 9, 200 * noise, flags));

	forge_row(&forge, "main;cache", holding(2000, 4, 0, 0));
	forge_row(&forge, "main;spike", holding(0, 2, 50000, 0));
	for (uint32_t census = 1; census <= 9; census++) {
		forge_census(&forge, 100 * MS * census, 100 * census + (census >= 5 ? 2000 : 0));
		forge_history(&forge, leak, census, noise * 100 * census);
	}
	forge.header.heap = (struct raw_gauge){ .now = 3000, .peak = 50200, .peak_time_ns = 250 * MS, .peak_epoch = 1 };
	forge.header.start_monotonic_ns = start_ns;
	forge_finish(&forge, path);
}

START_TEST(the_series_has_every_census_the_true_peak_and_the_end)
{
	static const uint64_t expected[][12] = {
		{ 0, 0, 0, 50000 },
		{ 0, 0, 0, 0, 0, 0, 2000, 2000, 2000, 2000, 2000, 2000 },
		{ 0, 100, 200, 200, 300, 400, 500, 600, 700, 800, 900, 1000 },
	};

	write_server("a", _i ? RAW_SAMPLED : 0, 0);

	const struct profile *profile = forge_load("a", (struct query){ .with_history = true });
	struct series *series = series_build(profile, BY_STACK, 2);

	ck_assert_uint_eq(profile->moments.count, 12);
	ck_assert_uint_eq(profile->moments.items[profile->peak_moment].time_ns, 250 * MS);
	ck_assert_uint_eq(profile->moments.items[profile->peak_moment].heap, 50200);
	ck_assert_str_eq(series->bands->rows.items[0].label, "spike/main");
	ck_assert_str_eq(series->bands->rows.items[2].label, "OTHER");
	ck_assert_mem_eq(series->values, expected, sizeof(expected));
	series_destroy(series);
}
END_TEST

START_TEST(a_window_gives_the_heap_at_its_end_or_what_was_gained)
{
	struct query window = { .has_to = true, .to_ns = 750 * MS };

	write_server("a", _i ? RAW_SAMPLED : 0, 0);
	ck_assert_uint_eq(forge_load("a", window)->total[METRIC_LIVE], 2700);
	ck_assert_uint_eq(forge_load("a", window)->total[METRIC_LIVE_BLOCKS], 27);
	ck_assert_uint_eq(forge_load("a", window)->live_ns, 700 * MS);
	window.has_from = true;
	window.from_ns = 500 * MS;
	ck_assert_uint_eq(forge_load("a", window)->total[METRIC_LIVE], 200);
	ck_assert_uint_eq(forge_flat_row(forge_load("a", window), "leak").own[METRIC_LIVE], 200);
}
END_TEST

START_TEST(steady_growth_outranks_one_larger_step)
{
	write_server("a", 0, 0);

	struct growths *growths = growths_build(forge_load("a", (struct query){ .with_history = true }), BY_SITE, 10);

	ck_assert_uint_eq(growths->bands->rows.count, 2);
	ck_assert_str_eq(growths->bands->rows.items[0].label, "leak");
	ck_assert(growths->rows[0].after == 1000 && growths->rows[0].steadiness > 0.9);
	ck_assert(growths->rows[1].after == 2000 && growths->rows[1].steadiness < 0.1);
	growths_destroy(growths);
}
END_TEST

START_TEST(processes_add_up_while_they_live)
{
	write_server("a", 0, 0);
	ck_assert_int_eq(mkdir("a.d", 0700), 0);
	write_server("a.d/b", RAW_SAMPLED, 600 * MS);

	const struct profile *profile = forge_load("a", (struct query){ .with_history = true });
	struct series *series = series_build(profile, BY_THREAD, 0);

	for (size_t i = 0; i < profile->moments.count; i++) {
		const struct moment *moment = &profile->moments.items[i];

		ck_assert_uint_eq(series->values[i], moment->heap);
		if (moment->time_ns == 900 * MS)
			ck_assert_uint_eq(moment->heap, 2900 + 300);
		if (moment->time_ns == 1200 * MS)
			ck_assert_uint_eq(moment->heap, 2600);
	}
	ck_assert_uint_eq(profile->moments.count, 401);
	ck_assert(profile->run.peak == 100400 && profile->run.largest_peak == 50200);
	series_destroy(series);
}
END_TEST

static uint32_t hold(struct forge *forge, struct raw_holder holder)
{
	return forge_chunk(forge, RAW_HOLDER, &holder, sizeof(holder));
}

START_TEST(a_root_retains_all_below_it_and_a_list_is_one_node)
{
	struct forge forge = forge_start("app", 1);
	uint32_t link = forge_bytes(&forge, "link", 30), item = forge_bytes(&forge, "item", 507);
	uint32_t above = hold(&forge, (struct raw_holder){ .root = RAW_ROOT_MAPPING });

	for (int i = 0; i < 3; i++)
		above = hold(&forge, (struct raw_holder){ .parent = above, .row = link, .bytes = 10, .count = 1 });
	hold(&forge, (struct raw_holder){ .parent = above, .row = item, .bytes = 500, .count = 5 });
	above = hold(&forge, (struct raw_holder){ .root = RAW_ROOT_LOST });
	hold(&forge, (struct raw_holder){ .parent = above, .row = item, .bytes = 7, .count = 1 });
	forge.header.flags = RAW_RETAINERS | RAW_MARKED;
	forge_finish(&forge, "a");

	const struct profile *profile = forge_load("a", (struct query){});
	struct retainers *retainers = retainers_build(profile);
	const struct retainer *nodes = retainers->nodes.items;

	ck_assert_uint_eq(forge_flat_row(profile, "item").own[METRIC_LOST], 7);
	ck_assert_uint_eq(retainers->nodes.count, 5);
	ck_assert(nodes[0].retained_bytes == 530 && nodes[0].end == 3 && !nodes[0].lost);
	ck_assert(!strcmp(nodes[1].label, "link") && nodes[1].bytes == 30 && nodes[1].retained_blocks == 8);
	ck_assert(nodes[3].lost && nodes[3].retained_bytes == 7);
	retainers_destroy(retainers);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, the_series_has_every_census_the_true_peak_and_the_end, 0, 2);
	tcase_add_loop_test(tests, a_window_gives_the_heap_at_its_end_or_what_was_gained, 0, 2);
	tcase_add_test(tests, steady_growth_outranks_one_larger_step);
	tcase_add_test(tests, processes_add_up_while_they_live);
	tcase_add_test(tests, a_root_retains_all_below_it_and_a_list_is_one_node);
}
