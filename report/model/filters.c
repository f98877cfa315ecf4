/* Matches the query's patterns, and remembers which have matched. */
#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/pattern.h"
#include "model/load.h"

static const char *const filter_options[FILTER_COUNT] = { "focus", "ignore", "subsume", "thread", "process" };

static struct patterns patterns_of(const struct loader *loader, enum filter filter)
{
	const struct query *query = &loader->profile->query;
	const struct patterns all[] = { query->focus, query->ignore, query->subsume, query->threads, query->processes };

	return all[filter];
}

/* C++ names have stars and brackets of their own, so a name also matches as it stands. */
static bool name_matches(const char *name, const char *pattern)
{
	return !strcmp(name, pattern) || pattern_matches(pattern, name);
}

bool centre_matches(const struct centre *centre, const char *pattern)
{
	return name_matches(centre->name, pattern) || name_matches(centre->full_name, pattern) ||
	       !strcmp(centre->mangled, pattern) ||
	       (centre->function && name_matches(centre->function->base_name, pattern));
}

static bool module_matches(const struct module *module, const char *pattern)
{
	size_t length = strlen(pattern);

	if (!module->binary)
		return false;
	if (!strncmp(module->name, pattern, length) && !module->executable) {
		const char *rest = module->name + length;

		if (*rest == '.' || (*rest == '-' && isdigit((unsigned char)rest[1])))
			return true;
	}
	return !strcmp(module->name, pattern) || (strchr(pattern, '/') && name_matches(module->path, pattern)) ||
	       /* `parse*` means functions, even in a program called parser. */
	       ((strstr(pattern, ".so") || !strncmp(pattern, "lib", 3)) && name_matches(module->name, pattern));
}

void filters_start(struct loader *loader)
{
	for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
		loader->matched[filter] = xcalloc(patterns_of(loader, filter).count, sizeof(bool));
}

uint8_t filters_of_centre(struct loader *loader, const struct centre *centre)
{
	uint8_t filters = 0;

	for (enum filter filter = 0; filter <= FILTER_SUBSUME; filter++) {
		struct patterns patterns = patterns_of(loader, filter);

		for (size_t i = 0; i < patterns.count; i++) {
			if (centre_matches(centre, patterns.items[i]) ||
			    module_matches(centre_module(loader->profile, centre), patterns.items[i])) {
				loader->matched[filter][i] = true;
				filters |= 1 << filter;
			}
		}
	}
	return filters;
}

bool filters_keep(struct loader *loader, enum filter filter, const char *const *names, size_t count)
{
	struct patterns patterns = patterns_of(loader, filter);
	bool keep = !patterns.count;

	for (size_t i = 0; i < patterns.count; i++)
		for (size_t name = 0; name < count; name++)
			if (names[name] && name_matches(names[name], patterns.items[i]))
				keep = loader->matched[filter][i] = true;
	return keep;
}

bool filters_keep_stack(const struct loader *loader, uint8_t filters)
{
	return !(filters & 1 << FILTER_IGNORE) && (filters & 1 << FILTER_FOCUS || !loader->profile->query.focus.count);
}

const char *profile_resembling(const struct profile *profile, const char *pattern)
{
	const char *best = nullptr;

	vec_each(centre, &profile->centres)
		if (*pattern && strcasestr(centre->name, pattern) && (!best || strlen(centre->name) < strlen(best)))
			best = centre->name;
	return best;
}

static void warn_unmatched(struct profile *profile, enum filter filter, const char *pattern)
{
	bool of_centres = filter <= FILTER_SUBSUME;
	const char *resembling = of_centres ? profile_resembling(profile, pattern) : nullptr;

	profile_warn(profile, "--%s=%s matches no %s in the profile%s%s%s", filter_options[filter], pattern,
		     of_centres ? "function or module" : filter_options[filter], resembling ? "; did you mean " : "",
		     resembling ? resembling : "", resembling ? "?" : "");
}

void filters_finish(struct loader *loader)
{
	struct profile *profile = loader->profile;

	for (size_t i = 0; i < profile->centres.count; i++)
		if (filters_of_centre(loader, &profile->centres.items[i]) & ~loader->facts.items[i].filters)
			loader->names_matter = true;
	for (enum filter filter = 0; filter < FILTER_COUNT; filter++) {
		struct patterns patterns = patterns_of(loader, filter);

		for (size_t i = 0; i < patterns.count; i++)
			if (!loader->matched[filter][i])
				warn_unmatched(profile, filter, patterns.items[i]);
	}
}
