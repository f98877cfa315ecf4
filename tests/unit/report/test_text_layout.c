#include "unit.h"

#include <locale.h>
#include <stdint.h>
#include <string.h>

#include "text/columns.h"
#include "text/table.h"
#include "text/units.h"

static void assert_figure(struct figure figure, const char *expected)
{
	ck_assert_str_eq(figure.text, expected);
}

static void assert_fitted(const char *text, size_t columns, enum cut cut, const char *expected)
{
	char *fitted = columns_fit(text, columns, cut);

	ck_assert_str_eq(fitted, expected);
	free(fitted);
}

static char *printed(struct table *table, size_t width)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	table_print(table, out, width);
	fclose(out);
	return text;
}

START_TEST(figures_keep_three_digits_across_units)
{
	assert_figure(units_bytes(999), "999 B");
	assert_figure(units_bytes(999600), "1.00 MB");
	assert_figure(units_bytes(-12340), "-12.3 kB");
	assert_figure(units_time(9.996e6), "10.0 ms");
	assert_figure(units_time(86400e9), "86400 s");
	assert_figure(units_count(-1234567), "-1,234,567");
	assert_figure(units_count((double)UINT64_MAX), "18,446,744,073,709,551,616");
	assert_figure(units_percent(1, 0), "0.0");
}
END_TEST

START_TEST(names_are_cut_between_characters)
{
	ck_assert_ptr_nonnull(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_fitted("std::vector::push_back", 22, CUT_MIDDLE, "std::vector::push_back");
	assert_fitted("std::vector::push_back", 17, CUT_MIDDLE, "std::v..push_back");
	assert_fitted("leaf/caller/main", 10, CUT_END, "leaf/cal..");
	assert_fitted("日本語の名前です", 9, CUT_MIDDLE, "日..です");
}
END_TEST

START_TEST(empty_columns_are_left_out_and_groups_end_with_theirs)
{
	struct table table = {};

	table_column(&table, "NAME", COLUMN_NAME);
	table_column(&table, "unused", COLUMN_NUMBER);
	table_grouped_column(&table, "bytes", "own");
	table_text(&table, "parse");
	table_indent(&table, 1);
	table_text(&table, "");
	table_format(&table, "%d", 42);

	char *text = printed(&table, 80);

	ck_assert_str_eq(text, "\n           own\nNAME     bytes\n parse      42\n");
	free(text);
}
END_TEST

static void add_random_text(struct table *table, unsigned *seed)
{
	char text[3 * 200 + 1] = "x", *end = text + 1;

	for (int left = rand_r(seed) % 200; left > 0; left--)
		end = stpcpy(end, (const char *[]){ "a", "é", "語" }[rand_r(seed) % 3]);
	table_text(table, text);
}

START_TEST(any_table_fits_and_keeps_its_numbers)
{
	unsigned seed = (unsigned)_i;
	size_t width = 24 + (size_t)rand_r(&seed) % 120;
	struct table table = {};

	setlocale(LC_CTYPE, "C.UTF-8");
	table_column(&table, "COST CENTRE", COLUMN_NAME);
	table_column(&table, "MODULE", COLUMN_ASIDE);
	table_column(&table, "count", COLUMN_NUMBER);
	for (int row = 0; row < 20; row++) {
		add_random_text(&table, &seed);
		table_indent(&table, (size_t)rand_r(&seed) % (row % 2 ? 10 : 3000));
		add_random_text(&table, &seed);
		table_text(&table, "123,456");
	}

	char *text = printed(&table, width), *rest = strchr(text + 1, '\n') + 1;

	for (char *line; *(line = strsep(&rest, "\n"));) {
		ck_assert_uint_le(columns_of(line), width);
		ck_assert_str_eq(strrchr(line, ' '), " 123,456");
	}
	free(text);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, figures_keep_three_digits_across_units);
	tcase_add_test(tests, names_are_cut_between_characters);
	tcase_add_test(tests, empty_columns_are_left_out_and_groups_end_with_theirs);
	tcase_add_loop_test(tests, any_table_fits_and_keeps_its_numbers, 0, 40);
}
