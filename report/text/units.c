#include "text/units.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

struct figure units_count(double count)
{
	char digits[24];
	struct figure figure = {};
	char *out = figure.text;

	snprintf(digits, sizeof(digits), "%.0f", fabs(count));
	if (count < -0.5)
		*out++ = '-';
	for (size_t i = 0, length = strlen(digits); i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return figure;
}

/* Three significant digits, in the largest unit that leaves a whole part. The first unit has no fractions. */
static struct figure scaled(double value, const char *const *units)
{
	const char *const *unit = units;
	struct figure figure;

	for (; fabs(value) >= 999.5 && unit[1]; unit++)
		value /= 1000;

	int decimals = unit == units ? 0 : (fabs(value) < 9.995) + (fabs(value) < 99.95);

	snprintf(figure.text, sizeof(figure.text), "%.*f %s", decimals, fabs(value) <= 0.5 ? 0 : value, *unit);
	return figure;
}

struct figure units_bytes(double bytes)
{
	return scaled(bytes, (const char *const[]){ "B", "kB", "MB", "GB", "TB", "PB", nullptr });
}

struct figure units_time(double ns)
{
	if (fabs(ns) <= 0.5)
		return (struct figure){ "0 s" };
	return scaled(ns, (const char *const[]){ "ns", "us", "ms", "s", nullptr });
}

struct figure units_percent(double part, double whole)
{
	struct figure figure;
	double share = whole > 0 ? 100 * part / whole : 0;

	snprintf(figure.text, sizeof(figure.text), "%.1f", fabs(share) < 0.05 ? 0 : share);
	return figure;
}

struct figure units_date(uint64_t unix_ns)
{
	time_t seconds = (time_t)(unix_ns / NS_PER_SECOND);
	struct figure figure;
	struct tm date;

	strftime(figure.text, sizeof(figure.text), "%a %b %e %H:%M %Y", localtime_r(&seconds, &date));
	return figure;
}

struct figure units_rough(bool is_estimate, double value, struct figure (*unit)(double))
{
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%s%.38s", is_estimate && value != 0 ? "~" : "", unit(value).text);
	return figure;
}

struct figure units_rough_cost(bool is_estimate, enum metric metric, double cost)
{
	enum unit unit = metric_specs[metric].unit;

	return units_rough(is_estimate, cost,
			   unit == UNIT_NS	? units_time
			   : unit == UNIT_BYTES ? units_bytes
						: units_count);
}

struct figure units_cost(enum metric metric, double cost)
{
	return units_rough_cost(false, metric, cost);
}

const char *units_plural(double count)
{
	return fabs(count - 1) < 0.5 ? "" : "s";
}
