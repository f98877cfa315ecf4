#include "fixture.h"
#include "shared/options.h"
#include "shared/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define REFUSED UINT64_MAX

static bool read_switch(const char *text, uint64_t *value)
{
	bool on;

	return value_switch(text, &on) && (*value = on, true);
}

static const struct {
	bool (*read)(const char *text, uint64_t *value);
	const char *text;
	uint64_t value;
} samples[] = {
	{ read_switch, " Yes\n", 1 },
	{ read_switch, "TRUE", 1 },
	{ read_switch, "oFF", 0 },
	{ read_switch, "", REFUSED },
	{ read_switch, "yes no", REFUSED },
	{ read_switch, "2", REFUSED },
	{ value_count, "0", 0 },
	{ value_count, "1.5M", 1500000 },
	{ value_count, "10_000", 10000 },
	{ value_count, "1E3", 1000 },
	{ value_count, "1,500", REFUSED },
	{ value_count, "-1", REFUSED },
	{ value_count, "1.2.3", REFUSED },
	{ value_count, "1e", REFUSED },
	{ value_count, "0x10", REFUSED },
	{ value_count, "k", REFUSED },
	{ value_count, ".", REFUSED },
	{ value_count, "1e19", REFUSED },
	{ value_count, "1e99999999999", REFUSED },
	{ value_hertz, "1 kHz", 1000 },
	{ value_hertz, "99Hz", 99 },
	{ value_hertz, "10ms", REFUSED },
	{ value_bytes, "4k", 4000 },
	{ value_bytes, "1.5 MiB", 1572864 },
	{ value_bytes, "12 bytes", 12 },
	{ value_bytes, "1 bit", REFUSED },
	{ value_duration, "0.1", 100000000 },
	{ value_duration, ".5s", 500000000 },
	{ value_duration, "100MS", 100000000 },
	{ value_duration, "1e-3", 1000000 },
	{ value_duration, "7\xc2\xb5s", 7000 },
	{ value_duration, "2 min", 120000000000 },
	{ value_duration, "1m30s", REFUSED },
	{ value_duration, "nan", REFUSED },
	{ value_duration, "9999999h", REFUSED },
};

START_TEST(values_are_read_as_people_type_them)
{
	uint64_t value = REFUSED;

	ck_assert_int_eq(samples[_i].read(samples[_i].text, &value), samples[_i].value != REFUSED);
	ck_assert_uint_eq(value, samples[_i].value);
}
END_TEST

START_TEST(a_printed_value_reads_back)
{
	uint64_t random = _i, value;
	char text[64];

	for (int i = 0; i < 20000; i++) {
		uint64_t number = random_next(&random) >> (20 + random_below(&random, 44));

		snprintf(text, sizeof(text), "%" PRIu64, number);
		REQUIRE(value_count(text, &value) && value == number);
		snprintf(text, sizeof(text), "%" PRIu64 ".%09" PRIu64, number / 1000000000, number % 1000000000);
		REQUIRE(value_duration(text, &value) && value == number);
		snprintf(text, sizeof(text), "%" PRIu64 ".%03" PRIu64 " kB", number / 1000, number % 1000);
		REQUIRE(value_bytes(text, &value) && value == number);
	}
}
END_TEST

/* The rate divides a second, and a shorter interval would leave no time for the program. */
START_TEST(any_text_is_refused_without_effect_or_leaves_settings_that_work)
{
	static const char alphabet[] = "00119..e-+_ kmsyHz\xff";
	uint64_t random = _i;

	for (int i = 0; i < 20000; i++) {
		char text[8] = {};

		for (size_t length = random_below(&random, sizeof(text)); length--;)
			text[length] = alphabet[random_below(&random, sizeof(alphabet) - 1)];
		for (const struct option_spec *spec = option_specs; spec->name; spec++) {
			struct options options = OPTIONS_DEFAULT;
			unsigned char before[sizeof(options)];

			memcpy(before, &options, sizeof(options));
			REQUIRE(!option_set(&options, spec, text) ||
				memcmp(before, (void *)&options, sizeof(before)) == 0);
			REQUIRE(options.rate_hz >= 1 && options.rate_hz <= 10000);
			REQUIRE(!options.census_interval_ns || options.census_interval_ns >= 1000000);
		}
	}
}
END_TEST

START_TEST(every_option_is_found_by_flag_by_variable_and_from_a_slip)
{
	for (const struct option_spec *spec = option_specs; spec->name; spec++) {
		char variable[OPTION_VARIABLE_SIZE], *name = variable + strlen(OPTIONS_PREFIX);
		size_t length = strlen(spec->name);

		ck_assert_uint_lt(strlen(OPTIONS_PREFIX) + length, OPTION_VARIABLE_SIZE);
		option_variable(spec, variable);
		for (const char *letter = variable; *letter; letter++)
			REQUIRE(isupper(*letter) || *letter == '_');
		ck_assert_ptr_eq(option_find(spec->name, length), spec);
		ck_assert_ptr_eq(option_find(name, length), spec);
		ck_assert_ptr_null(option_find(name, length - 1));
		ck_assert_ptr_eq(option_resembling(name, length - 1), spec);
		name[length / 2] = '#';
		ck_assert_ptr_eq(option_resembling(name, length), spec);
	}
	ck_assert_ptr_null(option_resembling("PASSWORD", strlen("PASSWORD")));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, values_are_read_as_people_type_them, 0, sizeof(samples) / sizeof(*samples));
	tcase_add_loop_test(tests, a_printed_value_reads_back, 0, SEEDS);
	tcase_add_loop_test(tests, any_text_is_refused_without_effect_or_leaves_settings_that_work, 0, SEEDS);
	tcase_add_test(tests, every_option_is_found_by_flag_by_variable_and_from_a_slip);
}
