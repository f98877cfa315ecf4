#include "values.h"

#include <string.h>

enum { LONGEST_NAME = 40 };

struct unit {
	const char *names; /* separated by spaces; a leading space allows no unit at all */
	double factor;
};

static char fold(char c)
{
	if (c == '_')
		return '-';
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

static bool is_one_of(const char *text, const char *names)
{
	text = skip_spaces(text);
	for (;;) {
		const char *rest = text;
		bool same = true;

		for (; *names && *names != ' '; names++)
			same = same && fold(*rest++) == *names;
		if (same && !*skip_spaces(rest))
			return true;
		if (!*names++)
			return false;
	}
}

static const char *read_exponent(const char *text, double *number)
{
	if (fold(*text) != 'e')
		return text;

	const char *digit = text + 1 + (text[1] == '-' || text[1] == '+');
	int exponent = 0;

	if (!is_digit(*digit))
		return text;
	for (; is_digit(*digit) && exponent < 100; digit++)
		exponent = exponent * 10 + *digit - '0';
	while (exponent-- > 0)
		*number = text[1] == '-' ? *number / 10 : *number * 10;
	return digit;
}

/* strtod() would follow the program's locale. A comma is refused: 1,500 means two things. */
static const char *read_number(const char *text, double *number)
{
	bool fraction = false, any = false;
	double divisor = 1;

	for (*number = 0;; text++) {
		if (is_digit(*text)) {
			*number = *number * 10 + (*text - '0');
			divisor *= fraction ? 10 : 1;
			any = true;
		} else if (*text == '.' && !fraction) {
			fraction = true;
		} else if (*text != '_' || !any) {
			break;
		}
	}
	*number /= divisor;
	return any ? read_exponent(text, number) : nullptr;
}

static bool read_quantity(const char *text, const struct unit *units, uint64_t *value)
{
	double number;

	text = read_number(skip_spaces(text), &number);
	for (; text && units->names; units++) {
		if (!is_one_of(text, units->names))
			continue;
		number = number * units->factor + 0.5;
		if (!(number < 0x1p63))
			return false;
		*value = (uint64_t)number;
		return true;
	}
	return false;
}

bool value_switch(const char *text, bool *on)
{
	bool yes = is_one_of(text, "1 y yes on true");

	if (!yes && !is_one_of(text, "0 n no off false"))
		return false;
	*on = yes;
	return true;
}

bool value_count(const char *text, uint64_t *count)
{
	static const struct unit units[] = { { "", 1 }, { "k", 1e3 }, { "m", 1e6 }, { "g", 1e9 }, {} };

	return read_quantity(text, units, count);
}

bool value_hertz(const char *text, uint64_t *hertz)
{
	static const struct unit units[] = { { " hz", 1 }, { "k khz", 1e3 }, {} };

	return read_quantity(text, units, hertz);
}

bool value_bytes(const char *text, uint64_t *bytes)
{
	static const struct unit units[] = {
		{ " b byte bytes", 1 }, { "k kb", 1e3 },   { "m mb", 1e6 },   { "g gb", 1e9 },	 { "t tb", 1e12 },
		{ "kib", 0x1p10 },	{ "mib", 0x1p20 }, { "gib", 0x1p30 }, { "tib", 0x1p40 }, {},
	};

	return read_quantity(text, units, bytes);
}

bool value_duration(const char *text, uint64_t *ns)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "us \xc2\xb5s usec", 1e3 },
		{ "ms msec", 1e6 },
		{ " s sec secs second seconds", 1e9 },
		{ "m min mins minute minutes", 60e9 },
		{ "h hour hours", 3600e9 },
		{},
	};

	return read_quantity(text, units, ns);
}

static size_t least(size_t a, size_t b)
{
	return a < b ? a : b;
}

size_t value_distance(const char *typed, size_t length, const char *known)
{
	size_t costs[LONGEST_NAME + 1];

	if (length > LONGEST_NAME)
		return length;
	for (size_t i = 0; i <= length; i++)
		costs[i] = i;
	for (; *known; known++) {
		size_t diagonal = costs[0]++;

		for (size_t i = 1; i <= length; i++) {
			size_t replace = diagonal + (fold(typed[i - 1]) != fold(*known));

			diagonal = costs[i];
			costs[i] = least(replace, least(costs[i], costs[i - 1]) + 1);
		}
	}
	return costs[length];
}
