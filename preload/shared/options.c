#include "options.h"

#include "values.h"

#include <string.h>

enum { HIGHEST_RATE_HZ = 10000, SHORTEST_INTERVAL_NS = 1000000, SLIP = 2 };

static const char *parse_switch(const char *text, void *field)
{
	return value_switch(text, field) ? nullptr : "yes or no";
}

static const char *parse_path(const char *text, void *field)
{
	if (!*text)
		return "a file name";
	*(const char **)field = text;
	return nullptr;
}

static const char *parse_rate(const char *text, void *field)
{
	uint64_t hertz;

	if (!value_hertz(text, &hertz) || hertz < 1 || hertz > HIGHEST_RATE_HZ)
		return "a rate from 1 to 10000, such as 250 or 1k";
	*(uint64_t *)field = hertz;
	return nullptr;
}

static const char *parse_interval(const char *text, void *field)
{
	uint64_t ns;

	if (!value_duration(text, &ns) || ns < SHORTEST_INTERVAL_NS)
		return "a time of 1ms or more, such as 0.1 or 100ms";
	*(uint64_t *)field = ns;
	return nullptr;
}

static const char *parse_count(const char *text, void *field)
{
	return value_count(text, field) ? nullptr : "a whole number";
}

#define FIELD(name) offsetof(struct options, name)

const struct option_spec option_specs[] = {
	{ "output", "FILE", parse_path, FIELD(output), "where to write; %n is the program, %p pid, %h host, %r rank" },
	{ "exact", nullptr, parse_switch, FIELD(exact), "record the stack of every allocation" },
	{ "rate", "HZ", parse_rate, FIELD(rate_hz), "ticks per second of CPU time (250)" },
	{ "census-interval", "SECS", parse_interval, FIELD(census_interval_ns),
	  "time between heap censuses (10ms, growing with the run)" },
	{ "retainers", nullptr, parse_switch, FIELD(retainers),
	  "at exit, find what holds each block; implies --exact" },
	{ "timeline", nullptr, parse_switch, FIELD(timeline), "keep the time and thread of each tick" },
	{ "waits", nullptr, parse_switch, FIELD(waits), "record time spent blocked, and messages" },
	{ "paused", nullptr, parse_switch, FIELD(paused), "start with recording off" },
	{ "no-ticks", nullptr, parse_switch, FIELD(no_ticks), "start with ticks off" },
	{ "no-census", nullptr, parse_switch, FIELD(no_census), "start with the census off" },
	{ "no-children", nullptr, parse_switch, FIELD(no_children), "profile the first process alone" },
	{ "seed", "N", parse_count, FIELD(seed), "seed the allocation sampler, to repeat its choices" },
	{ "link", "PATH", parse_path, FIELD(link), "make PATH a symbolic link to the file that is really written" },
	{ "quiet", nullptr, parse_switch, FIELD(quiet), "print no summary and no warnings" },
	{},
};

static const struct option_spec *nearest(const char *name, size_t length, size_t most_edits)
{
	const struct option_spec *best = nullptr;

	for (const struct option_spec *spec = option_specs; spec->name; spec++) {
		size_t edits = value_distance(name, length, spec->name);

		if (edits <= most_edits) {
			best = spec;
			most_edits = edits;
		}
	}
	return best;
}

const struct option_spec *option_find(const char *name, size_t length)
{
	return nearest(name, length, 0);
}

const struct option_spec *option_resembling(const char *name, size_t length)
{
	return nearest(name, length, SLIP);
}

void option_variable(const struct option_spec *spec, char name[OPTION_VARIABLE_SIZE])
{
	char *out = stpcpy(name, OPTIONS_PREFIX);

	for (const char *in = spec->name; *in; in++)
		*out++ = (char)(*in == '-' ? '_' : *in - 'a' + 'A');
	*out = '\0';
}

const char *option_set(struct options *options, const struct option_spec *spec, const char *text)
{
	return spec->parse(text, (char *)options + spec->field);
}
