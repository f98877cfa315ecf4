#include <string.h>

#include "forge.h"
#include "model/condition.h"
#include "unit.h"

static const struct profile *before, *after;

static void load_pair(void)
{
	struct forge old = forge_start("old", 1), new = forge_start("new", 2);

	forge_time(&old, "main;steady", 400 * MS);
	forge_time(&old, "main;ns::f<int>", 100 * MS);
	forge_bytes(&old, "main;gone", 1000);
	forge_finish(&old, "old");
	forge_bytes(&new, "main;added", 1200);
	forge_time(&new, "main;ns::f<int>", 400 * MS);
	forge_time(&new, "main;steady", 440 * MS);
	forge_finish(&new, "new");
	before = forge_load("old", (struct query){});
	after = forge_load("new", (struct query){});
}

START_TEST(real_changes_come_before_noise)
{
	load_pair();

	struct comparison *comparison = comparison_build(before, after);
	const struct centre_change *rows = comparison->rows.items;
	struct tree_pair trees = comparison_trees(comparison, METRIC_BIT(METRIC_BYTES));

	ck_assert(!strcmp(rows[0].centre->name, "ns::f<int>") && change_is_real(rows[0].own[METRIC_TIME]));
	ck_assert(!strcmp(rows[1].centre->name, "steady") && !change_is_real(rows[1].own[METRIC_TIME]));
	ck_assert(comparison->total[METRIC_BYTES].after == 1200 && comparison->total[METRIC_BYTES].noise == 0);

	ck_assert_uint_eq(trees.after->count, 6);
	ck_assert_str_eq(rows[trees.after->nodes[2].centre].centre->name, "steady");
	ck_assert(trees.before->own[METRIC_TIME][2] == 400 * MS && trees.after->own[METRIC_TIME][2] == 440 * MS);
	ck_assert_uint_eq(trees.before->total[METRIC_BYTES][1], 1000);
	tree_destroy(trees.before);
	tree_destroy(trees.after);
	comparison_destroy(comparison);
}
END_TEST

static const struct {
	const char *text;
	bool holds;
} conditions[] = {
	{ "bytes>+10%", true },	      { " Bytes > + 19.9 % ", true }, { "bytes>+20%", false },
	{ "bytes>=+200", true },      { "bytes>+0.2kB", false },      { "bytes>1k", true },
	{ "bytes<-1%", false },	      { "gone:bytes<-99%", true },    { "added:bytes>+500%", true },
	{ "steady:time>+5%", false }, { "time>+65%", true },	      { "ns::f<int>:time>+250ms", true },
	{ "time>1s", false },	      { "bytes>1,199", true },	      { "bytes>1,200", false },
};

START_TEST(conditions_hold_for_real_changes_alone)
{
	struct condition condition;
	struct verdict verdict;
	struct error err;

	load_pair();
	ck_assert_msg(condition_parse(conditions[_i].text, &condition, &err), "%s", err.message);
	ck_assert(condition_check(&condition, before, after, &verdict, &err));
	ck_assert_int_eq(verdict.holds, conditions[_i].holds);
}
END_TEST

START_TEST(conditions_that_cannot_be_judged_are_errors)
{
	static const char *const malformed[] = {
		"",	     "bytes",	   ">1",	"byte>1",	 "bytes>",
		"bytes>1ms", "bytes>nan%", "bytes>1,5", "bytes>1,500MB", "time>1,500"
	};
	struct condition condition;
	struct verdict verdict;
	struct error err;

	for (size_t i = 0; i < sizeof(malformed) / sizeof(*malformed); i++)
		ck_assert_msg(!condition_parse(malformed[i], &condition, &err), "%s", malformed[i]);
	load_pair();
	ck_assert(condition_parse("misspelt:bytes>+1%", &condition, &err));
	ck_assert(!condition_check(&condition, before, after, &verdict, &err));
	ck_assert(condition_parse("lost>0", &condition, &err));
	ck_assert(!condition_check(&condition, nullptr, after, &verdict, &err));
	ck_assert_ptr_nonnull(strstr(err.message, "--retainers"));
}
END_TEST

static const struct {
	uint64_t ms[2][3];
	const char *programs[3];
	bool holds;
} repeated[] = {
	{ { { 4000 }, { 4240 } }, { "app" }, false },
	{ { { 4000 }, { 4600 } }, { "app" }, true },
	{ { { 4000, 4008, 3992 }, { 4240, 4248, 4232 } }, { "app", "app", "app" }, true },
	{ { { 4000, 3200, 4800 }, { 4600, 3800, 5400 } }, { "app", "app", "app" }, false },
	{ { { 4000, 3200, 4800 }, { 4600, 3800, 5400 } }, { "one", "two", "three" }, true },
};

START_TEST(repeated_runs_of_one_command_give_the_noise_of_time)
{
	static const char *const paths[2][3] = { { "a", "b", "c" }, { "x", "y", "z" } };
	bool several = repeated[_i].programs[1];
	struct condition condition;
	struct verdict verdict;
	struct error err;

	for (uint32_t side = 0; side < 2; side++) {
		for (uint32_t run = 0; run < 3 && repeated[_i].programs[run]; run++) {
			struct forge forge = forge_start(repeated[_i].programs[run], run + 1);

			forge.header.run_id = run + 1;
			forge_time(&forge, "main", repeated[_i].ms[side][run] * MS);
			forge_finish(&forge, paths[side][run]);
		}
	}
	before = forge_load(several ? "a b c" : "a", (struct query){});
	after = forge_load(several ? "x y z" : "x", (struct query){});
	ck_assert(condition_parse("time>+2%", &condition, &err));
	ck_assert(condition_check(&condition, before, after, &verdict, &err));
	ck_assert_int_eq(verdict.holds, repeated[_i].holds);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, repeated_runs_of_one_command_give_the_noise_of_time, 0,
			    sizeof(repeated) / sizeof(*repeated));
	tcase_add_test(tests, real_changes_come_before_noise);
	tcase_add_loop_test(tests, conditions_hold_for_real_changes_alone, 0, sizeof(conditions) / sizeof(*conditions));
	tcase_add_test(tests, conditions_that_cannot_be_judged_are_errors);
}
