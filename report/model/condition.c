#include "model/condition.h"

#include <ctype.h>
#include <math.h>
#include <stdckdint.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "model/internal.h"
#include "shared/values.h"

#define DIGITS "0123456789"
#define EXAMPLES "such as 'bytes>+10%%', 'peak>100MB' or 'parse:time>+50ms'"

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t");
}

static const char *trim_end(const char *start, const char *end)
{
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	return end;
}

/* A function's name may have < > and : of its own, so the parts are found from the right. */
static bool parse_subject(struct condition *condition, const char *end, struct error *err)
{
	const char *text = condition->text, *start = skip_spaces(text);
	const char *colon = memrchr(text, ':', end - text), *name = skip_spaces(colon ? colon + 1 : text);
	size_t length = trim_end(name, end) - name;

	if (colon) {
		condition->function_start = start - text;
		condition->function_length = trim_end(start, colon) - start;
	}
	for (condition->metric = 0; condition->metric < METRIC_CHOICES; condition->metric++) {
		const char *known = metric_specs[condition->metric].name;

		if (strlen(known) == length && !strncasecmp(name, known, length))
			return true;
	}
	return error_set(err, "--fail-if '%s': '%.*s' is no metric; expected a condition " EXAMPLES, text, (int)length,
			 name);
}

/* A report's own `1,234,567`. With a unit, as in `1,500MB`, the comma may be a decimal one. */
static bool parse_grouped(const char *text, uint64_t *value)
{
	const char *at = text + strspn(text, DIGITS);

	if (at == text || at > text + 3)
		return false;
	for (*value = strtoull(text, nullptr, 10); *at == ',' && strspn(at + 1, DIGITS) == 3; at += 4)
		if (ckd_mul(value, *value, 1000) || ckd_add(value, *value, strtoull(at + 1, nullptr, 10)))
			return false;
	return !*skip_spaces(at);
}

static bool parse_amount(struct condition *condition, const char *text, struct error *err)
{
	static const struct {
		bool (*parse)(const char *text, uint64_t *value);
		const char *example;
	} units[] = {
		[UNIT_NS] = { value_duration, "50ms" },
		[UNIT_BYTES] = { value_bytes, "10MB" },
		[UNIT_COUNT] = { value_count, "1000" },
	};
	enum unit unit = metric_specs[condition->metric].unit;
	char *end;
	uint64_t value;

	condition->limit = strtod(text, &end) / 100;
	condition->relative = end > text && *skip_spaces(end) == '%' && !*skip_spaces(skip_spaces(end) + 1);
	if (condition->relative && isfinite(condition->limit) && condition->limit >= 0)
		return true;
	if (!units[unit].parse(text, &value) && (unit == UNIT_NS || !parse_grouped(text, &value)))
		return error_set(err, "--fail-if '%s': expected an amount such as %s or 10%%, not '%s'",
				 condition->text, units[unit].example, text);
	condition->limit = (double)value;
	return true;
}

bool condition_parse(const char *text, struct condition *condition, struct error *err)
{
	const char *relation = text + strlen(text);

	*condition = (struct condition){ .text = text };
	while (relation > text && *relation != '<' && *relation != '>')
		relation--;
	if (*relation != '<' && *relation != '>')
		return error_set(err, "--fail-if '%s': expected a condition " EXAMPLES ", in quotes for the shell",
				 text);
	condition->greater = *relation == '>';
	condition->or_equal = relation[1] == '=';

	const char *value = skip_spaces(relation + 1 + condition->or_equal);
	bool has_sign = *value == '+' || *value == '-';

	if (!parse_subject(condition, relation, err) || !parse_amount(condition, skip_spaces(value + has_sign), err))
		return false;
	condition->of_change = has_sign || condition->relative;
	if (*value == '-')
		condition->limit = -condition->limit;
	return true;
}

/* Sums the samples that pass through a matching centre, or all. Returns false if no centre matches. */
static bool measure(const struct profile *profile, const char *pattern, enum metric metric, uint64_t *cost,
		    double *variance)
{
	bool *matches = xcalloc(profile->centres.count, sizeof(*matches)), found = false;

	for (size_t i = 0; i < profile->centres.count; i++) {
		const struct centre *centre = &profile->centres.items[i];

		found |= matches[i] = *pattern ? centre_matches(centre, pattern) : i == ROOT;
	}

	uint32_t *entries = stacks_outermost(profile, matches);

	for (size_t i = 0; i < profile->samples.count; i++) {
		if (entries[profile->samples.items[i].stack] == NONE)
			continue;
		*cost += profile->cost[metric][i];
		*variance += profile->variance[metric] ? profile->variance[metric][i] : 0;
	}
	if (!*pattern)
		*cost = profile->total[metric];
	free(entries);
	free(matches);
	return found;
}

static const char *missing_binary(const struct profile *profile)
{
	vec_each(module, &profile->modules)
		if (module->binary && binary_is_missing(module->binary))
			return module->name;
	return nullptr;
}

static void decide(const struct condition *condition, struct verdict *verdict)
{
	struct change change = verdict->change;
	double value = (double)change.after - (condition->of_change ? (double)change.before : 0);
	double limit = condition->limit * (condition->relative ? (double)change.before : 1);
	bool beyond = (condition->greater ? value > limit : value < limit) || (condition->or_equal && value == limit);
	/* A condition such as `bytes<+10%` holds when nothing has changed, so noise is no excuse for it. */
	bool needs_change =
		condition->of_change && (condition->greater ? condition->limit >= 0 : condition->limit <= 0);

	verdict->within_noise = beyond && needs_change && change.noise && !change_is_real(change);
	verdict->holds = beyond && !verdict->within_noise;
}

bool condition_check(const struct condition *condition, const struct profile *before, const struct profile *after,
		     struct verdict *verdict, struct error *err)
{
	const char *lack = profile_lacks(after, condition->metric, BY_STACK);
	uint64_t costs[2] = {};
	double variances[2] = {};

	if (!lack && condition->of_change)
		lack = profile_lacks(before, condition->metric, BY_STACK);
	if (lack)
		return error_set(err, "--fail-if '%s': %s", condition->text, lack);

	char *pattern = xstrndup(condition->text + condition->function_start, condition->function_length);
	bool in_after = measure(after, pattern, condition->metric, &costs[1], &variances[1]);
	bool in_before = before && measure(before, pattern, condition->metric, &costs[0], &variances[0]);
	bool found = in_after || in_before;
	const char *missing = !in_after				   ? missing_binary(after)
			      : condition->of_change && !in_before ? missing_binary(before)
								   : nullptr;

	if (missing)
		found = error_set(err, "--fail-if '%s': %s cannot be found without %s %s; give a copy with --debug-dir",
				  condition->text, pattern, in_after ? "the base's" : "the profiled", missing);
	else if (!found)
		error_set(err, "--fail-if '%s': no function called %s has any cost", condition->text, pattern);
	free(pattern);
	*verdict = (struct verdict){ .change = change_between(before ? before : after, after, condition->metric, costs,
							      variances) };
	decide(condition, verdict);
	return found;
}
