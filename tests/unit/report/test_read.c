#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "forge.h"
#include "unit.h"

static const struct query plain;

static struct forge small(uint32_t pid, uint64_t bytes)
{
	struct forge forge = forge_start("app", pid);

	forge_bytes(&forge, "main;f", bytes);
	return forge;
}

static void write_small(const char *path, uint32_t pid, uint64_t run_id, uint64_t bytes)
{
	struct forge forge = small(pid, bytes);

	forge.header.run_id = run_id;
	forge_finish(&forge, path);
}

static void assert_refused(const char *path, const char *cause)
{
	ck_assert_ptr_null(forge_load(path, plain));
	ck_assert_msg(strstr(forge_error.message, path) && strstr(forge_error.message, cause), "%s",
		      forge_error.message);
}

START_TEST(unusable_files_are_refused_by_name_and_cause)
{
	struct forge newer = small(1, 1), foreign = small(1, 1);

	newer.header.version = RAW_VERSION + 1;
	forge_finish(&newer, "newer");
	memcpy(foreign.header.magic, "\177ELF", 4);
	forge_finish(&foreign, "foreign");
	write_small("cut", 1, 1, 1);
	write_small("empty", 1, 1, 1);
	ck_assert(!truncate("cut", 100) && !truncate("empty", 0) && !mkfifo("fifo", 0600) && !mkdir("folder", 0700));

	assert_refused("newer", "version 2 is newer");
	assert_refused("foreign", "not a libprof profile but a program");
	assert_refused("cut", "cut short");
	assert_refused("empty", "is empty");
	assert_refused("fifo", "regular file");
	assert_refused("folder", "directory");
	assert_refused("missing", "No such file");
}
END_TEST

START_TEST(a_file_cut_anywhere_gives_what_is_sound_and_a_warning)
{
	struct stat status;

	write_small("a", 1, 1, 500);
	ck_assert_int_eq(stat("a", &status), 0);
	for (off_t size = status.st_size - 1; size >= (off_t)sizeof(struct raw_header); size--) {
		ck_assert_int_eq(truncate("a", size), 0);

		const struct profile *profile = forge_load("a", plain);

		ck_assert_ptr_nonnull(strstr(profile->warnings.items[0], "a: the file is cut short"));
		ck_assert(profile->total[METRIC_BYTES] == 500 || profile->total[METRIC_BYTES] == 0);
	}
}
END_TEST

START_TEST(loops_and_stray_refs_lose_no_cost)
{
	struct forge forge = small(1, 100);
	uint32_t outer = forge_stack(&forge, "main"), inner = forge_stack(&forge, "main;f");

	((struct raw_node *)forge_record(&forge, outer))->parent = inner;
	forge_row(&forge, nullptr, (struct raw_row){ .key = { .node = inner + 1, .measure = RAW_HEAP }, .amount = 7 });
	forge_finish(&forge, "a");

	const struct profile *profile = forge_load("a", plain);

	ck_assert_ptr_nonnull(strstr(profile->warnings.items[0], "damaged in 2 of its records"));
	ck_assert_uint_eq(forge_flat_row(profile, "f").own[METRIC_BYTES], 100);
	ck_assert_uint_eq(forge_flat_row(profile, "MAIN").own[METRIC_BYTES], 7);
}
END_TEST

START_TEST(later_additions_to_the_format_are_skipped)
{
	struct forge forge = small(1, 100);
	struct {
		struct raw_row row;
		uint64_t new_field;
	} longer = { { .key = { .node = forge_stack(&forge, "g"), .measure = RAW_HEAP }, .amount = 11 }, UINT64_MAX };

	forge_chunk(&forge, RAW_PADDING, &longer, sizeof(longer));
	forge_chunk(&forge, 99, &longer, sizeof(longer));
	forge_chunk(&forge, RAW_ROW, &longer, sizeof(longer));
	forge_chunk(&forge, RAW_ROW, &longer, offsetof(struct raw_row, count));
	forge_row(&forge, "h", (struct raw_row){ .key.measure = 99, .amount = UINT64_MAX });
	forge_finish(&forge, "a");

	const struct profile *profile = forge_load("a", plain);

	ck_assert_uint_eq(profile->warnings.count, 0);
	ck_assert_uint_eq(profile->total[METRIC_BYTES], 122);
}
END_TEST

START_TEST(each_file_of_a_run_counts_once_however_it_is_named)
{
	static const char *const ways[] = { "a", "a a ./a", "a a.d", "a.d/", "a.d/child a", "a a.d/child link" };

	write_small("a", 1, 7, 100);
	ck_assert(!mkdir("a.d", 0700) && !symlink("a", "link") && !mkfifo("a.d/.fifo", 0600));
	write_small("a.d/child", 2, 7, 20);
	write_small("a.d/of-an-earlier-run", 3, 6, 3);
	for (size_t i = 0; i < sizeof(ways) / sizeof(*ways); i++) {
		const struct profile *profile = forge_load(ways[i], plain);

		ck_assert_uint_eq(profile->total[METRIC_BYTES], 120);
		ck_assert_uint_eq(profile->run.ranks, 1);
		ck_assert_uint_eq(profile->warnings.count, 0);
	}
	ck_assert_uint_eq(forge_load("a.d/child", plain)->total[METRIC_BYTES], 20);
}
END_TEST

START_TEST(a_bad_child_file_costs_only_a_warning)
{
	write_small("a", 1, 1, 100);
	ck_assert_int_eq(mkdir("a.d", 0700), 0);
	write_small("a.d/cut", 2, 1, 20);
	ck_assert_int_eq(truncate("a.d/cut", 50), 0);

	const struct profile *profile = forge_load("a", plain);

	ck_assert_uint_eq(profile->total[METRIC_BYTES], 100);
	ck_assert_ptr_nonnull(strstr(profile->warnings.items[0], "a.d/cut"));
}
END_TEST

START_TEST(the_lock_tells_a_running_process_from_a_killed_one)
{
	struct forge forge = small(1, 100);

	forge.header.end_kind = RAW_END_UNKNOWN;
	forge_finish(&forge, "a");

	int fd = open("a", O_RDONLY);

	ck_assert_int_eq(flock(fd, LOCK_EX), 0);
	ck_assert(forge_load("a", plain)->run.running);
	close(fd);
	ck_assert_int_eq(forge_load("a", plain)->run.processes.items[0].ending, ENDING_UNKNOWN);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, unusable_files_are_refused_by_name_and_cause);
	tcase_add_test(tests, a_file_cut_anywhere_gives_what_is_sound_and_a_warning);
	tcase_add_test(tests, loops_and_stray_refs_lose_no_cost);
	tcase_add_test(tests, later_additions_to_the_format_are_skipped);
	tcase_add_test(tests, each_file_of_a_run_counts_once_however_it_is_named);
	tcase_add_test(tests, a_bad_child_file_costs_only_a_warning);
	tcase_add_test(tests, the_lock_tells_a_running_process_from_a_killed_one);
}
