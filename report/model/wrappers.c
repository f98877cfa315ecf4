/* Finds the allocator wrappers, and moves each sample's site up to their caller.
 *
 * Note [What is a wrapper]
 * The standard libraries' are known by name. Any other function is one if its callers choose what it allocates: it
 * has several, they get different sizes, and nothing below it allocates but other wrappers. A name such as `*malloc`
 * lowers the bar, and standing above another wrapper raises it, or every string constructor would be one.
 * Wrappers come in chains whose inner links have one caller each. Such a link is passed on trial, and is folded where
 * a proven wrapper turns up above it. The evidence ignores the filters, so that they do not change the answer. */
#include <fnmatch.h>
#include <string.h>

#include "base/alloc.h"
#include "model/load.h"

enum {
	MOST_ROUNDS = 8,
	CALLERS_IF_NAMED = 2,
	CALLERS = 3,
	CALLERS_IF_OUTER = 8,
	SIZES_FOR_TRIAL = 3,
	MOST_LINKS = 3, /* on trial, one above another */
};

enum standing { ORDINARY, ON_TRIAL, STANDARD, PROVEN };
enum hint { HINT_NONE, HINT_ALLOC, HINT_MALLOC };

struct evidence {
	uint32_t callers;
	uint64_t sizes;
	uint64_t kinds_of_caller; /* a bit for each different set of sizes that a caller gets, by hash */
	uint8_t links;		  /* the most frames on trial below it */
	bool outer;		  /* a proven wrapper is below it */
	bool indirect;		  /* something ordinary below it allocates */
};

/* What reaches one stack from the allocations at and below it. */
struct flow {
	uint64_t sizes;
	uint8_t links;
	bool outer, indirect;
};

struct edge {
	uint32_t centre;
	uint64_t sizes;
};

struct survey {
	struct loader *loader;
	uint8_t *standings; /* by centre, as is the evidence */
	struct evidence *evidence;
	VEC(struct edge) edges;
	struct map edge_indices;
};

static const char *const standard_names[] = {
	"std::*",
	"__gnu_cxx::*",
	"alloc::*",
	"core::*",
	"hashbrown::*",
	"*__rust_*alloc*",
	"*__rdl_*alloc*",
	"strdup",
	"strndup",
	"wcsdup",
	"asprintf*",
	"vasprintf*",
	"getline",
	"getdelim",
	"xmalloc",
	"xcalloc",
	"xrealloc",
	"xreallocarray",
	"xstrdup",
	"xstrndup",
	"xmemdup",
	"g_malloc*",
	"g_realloc*",
	"g_try_*alloc*",
	"g_strdup",
	"g_strndup",
	"g_memdup*",
	"g_slice_alloc*",
	"reallocarray",
	"_obstack_*",
	"cxa_allocate_exception",
};

/* Rust writes a method as `<Type as Trait>::name`. It belongs with its type, unless that is a bare `T`. */
static const char *owner_name(const char *name)
{
	const char *trait = strstr(name, " as "), *path = strstr(name, "::");

	if (*name != '<')
		return name;
	return trait && path > trait ? trait + strlen(" as ") : name + strspn(name, "<&");
}

static bool is_standard(const struct profile *profile, const struct centre *centre)
{
	const char *name = centre->function->base_name, *module = centre_module(profile, centre)->name;

	if (function_only_allocates(centre->function) || !fnmatch("libstdc++.so*", module, 0) ||
	    !fnmatch("libc++.so*", module, 0))
		return true;
	for (size_t i = 0; i < COUNT_OF(standard_names); i++)
		if (!fnmatch(standard_names[i], owner_name(name), 0) ||
		    !fnmatch(standard_names[i], centres_public_name(name), 0))
			return true;
	return false;
}

static enum hint hint_of(const struct centre *centre)
{
	const char *name = centre->function->base_name, *scope = strrchr(name, ':');

	name = scope ? scope + 1 : name;
	if (centre->unnamed)
		return HINT_NONE;
	if (strcasestr(name, "malloc") || strcasestr(name, "calloc") || strcasestr(name, "realloc"))
		return HINT_MALLOC;
	return strcasestr(name, "alloc") || strcasestr(name, "strdup") ? HINT_ALLOC : HINT_NONE;
}

static void note_site(struct survey *survey, uint32_t centre, uint32_t caller, const struct flow *flow)
{
	struct evidence *evidence = &survey->evidence[centre];
	uint32_t edge = map_intern(&survey->edge_indices, map_pair(centre, caller), survey->edges.count);

	if (edge == survey->edges.count)
		vec_push(&survey->edges, (struct edge){ centre, 0 });
	survey->edges.items[edge].sizes |= flow->sizes;
	evidence->links = larger(evidence->links, flow->links);
	evidence->outer |= flow->outer;
}

/* Lets every allocation rise through the frames that are not ordinary, and notes where it stops. */
static void gather(struct survey *survey)
{
	const struct profile *profile = survey->loader->profile;
	struct flow *flows = xcalloc(profile->stacks.count, sizeof(*flows));

	for (size_t i = survey->loader->allocated_sizes.count; i-- > ROOT + 1;) {
		struct flow flow = flows[i], *above = &flows[profile->stacks.items[i].parent];
		uint32_t centre = stack_frame(profile, i)->centre;
		enum standing standing = survey->standings[centre];

		flow.sizes |= survey->loader->allocated_sizes.items[i];
		survey->evidence[centre].indirect |= flow.indirect;
		above->indirect |= flow.indirect || (flow.sizes && standing == ORDINARY);
		if (flow.sizes && standing == ORDINARY) {
			note_site(survey, centre, stack_frame(profile, profile->stacks.items[i].parent)->centre, &flow);
		} else if (flow.sizes) {
			above->sizes |= flow.sizes;
			above->links =
				larger(above->links, standing == ON_TRIAL ? smaller(flow.links + 1, MOST_LINKS) : 0);
			above->outer |= flow.outer || standing != ON_TRIAL;
		}
	}
	vec_each(edge, &survey->edges) {
		struct evidence *evidence = &survey->evidence[edge->centre];

		evidence->callers++;
		evidence->sizes |= edge->sizes;
		evidence->kinds_of_caller |= 1ULL << edge->sizes % 61;
	}
	free(flows);
}

static enum standing judge(const struct centre *centre, const struct evidence *evidence)
{
	enum hint hint = hint_of(centre);
	uint32_t kinds = __builtin_popcountll(evidence->kinds_of_caller);
	bool varied = __builtin_popcountll(evidence->sizes) >= SIZES_FOR_TRIAL;

	if (hint == HINT_MALLOC && evidence->callers >= CALLERS_IF_NAMED && (kinds > 1 || evidence->callers >= CALLERS))
		return PROVEN;
	if (hint == HINT_ALLOC && kinds >= (evidence->indirect ? CALLERS : CALLERS_IF_NAMED))
		return PROVEN;
	if (evidence->indirect && hint == HINT_NONE)
		return ORDINARY;
	if (!evidence->outer && kinds >= CALLERS)
		return PROVEN;
	if (centre->unnamed && kinds >= CALLERS && evidence->callers >= CALLERS_IF_OUTER)
		return PROVEN;
	if (evidence->links < MOST_LINKS && (hint != HINT_NONE || (centre->unnamed && varied && !evidence->outer)))
		return ON_TRIAL;
	return ORDINARY;
}

/* Returns whether anything changed. */
static bool survey_round(struct survey *survey)
{
	const struct profile *profile = survey->loader->profile;
	bool changed = false;

	survey->evidence = xcalloc(profile->centres.count, sizeof(*survey->evidence));
	gather(survey);
	for (size_t i = 0; i < profile->centres.count; i++) {
		if (!survey->evidence[i].callers || !profile->centres.items[i].function)
			continue;
		survey->standings[i] = judge(&profile->centres.items[i], &survey->evidence[i]);
		changed |= survey->standings[i] != ORDINARY;
	}
	free(survey->evidence);
	vec_free(&survey->edges);
	map_free(&survey->edge_indices);
	return changed;
}

/* Each stack's site: above the outermost wrapper in the unbroken run of wrappers and links at its leaf end. */
static uint32_t *find_sites(const struct profile *profile, const uint8_t *standings)
{
	uint32_t *sites = xcalloc(profile->stacks.count, sizeof(*sites));

	for (uint32_t i = ROOT + 1; i < profile->stacks.count; i++) {
		uint32_t parent = profile->stacks.items[i].parent;
		enum standing standing = standings[stack_frame(profile, i)->centre];
		bool has_caller = stack_centre(profile, parent)->kind <= CENTRE_REGION;
		bool under_wrapper = sites[parent] != parent;

		sites[i] = has_caller && (standing >= STANDARD || (standing == ON_TRIAL && under_wrapper))
				   ? sites[parent]
				   : i;
	}
	return sites;
}

static void move_sites(struct profile *profile, const uint32_t *sites)
{
	bool *passed = xcalloc(profile->stacks.count, sizeof(*passed));

	vec_each(sample, &profile->samples) {
		if (sample->measure != RAW_HEAP)
			continue;
		sample->site = sites[sample->stack];
		for (uint32_t at = sample->stack; at != sample->site && !passed[at];
		     at = profile->stacks.items[at].parent) {
			passed[at] = true;
			profile->centres.items[stack_frame(profile, at)->centre].wrapper = true;
		}
	}
	free(passed);
}

void wrappers_fold(struct loader *loader)
{
	struct profile *profile = loader->profile;

	if (profile->query.keep_wrappers)
		return;

	struct survey survey = { .loader = loader, .standings = xcalloc(profile->centres.count, 1) };

	for (size_t i = 0; i < profile->centres.count; i++)
		if (profile->centres.items[i].function && is_standard(profile, &profile->centres.items[i]))
			survey.standings[i] = STANDARD;
	for (int round = 0; round < MOST_ROUNDS && survey_round(&survey); round++)
		continue;

	uint32_t *sites = find_sites(profile, survey.standings);

	move_sites(profile, sites);
	free(sites);
	free(survey.standings);
}
