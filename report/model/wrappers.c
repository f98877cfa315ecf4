/* Finds the allocator wrappers, and moves each sample's site up to their caller.
 *
 * Note [What is a wrapper]
 * The standard libraries' are known by name. Any other function is one if its callers choose what it allocates: it
 * has several, they get different sizes, it allocates in a place or two, and only wrappers allocate below it.
 * A name such as `*malloc` lowers the bar. Standing above another wrapper raises it, or every string constructor
 * would be one.
 * Wrappers come in chains whose inner links have one caller each. Such a link is passed on trial, and is folded where
 * a proven wrapper turns up above it. The evidence ignores the filters, so that they do not change the answer. */
#include <string.h>

#include "base/alloc.h"
#include "base/pattern.h"
#include "model/load.h"

enum {
	MOST_ROUNDS = 8,
	CALLERS_IF_NAMED = 2,
	CALLERS = 3,
	MANY_CALLERS = 8,
	MOST_CALLS = 2,	      /* of the allocator: malloc or realloc, or a first and a second try */
	CALLERS_PER_CALL = 4, /* with so many, it may have more */
	SIZES_FOR_TRIAL = 3,
	MOST_LINKS = 3, /* on trial, one above another */
};

static constexpr float MOST_INDIRECT_SHARE = 0.1F;

enum standing : uint8_t { ORDINARY, ON_TRIAL, STANDARD, PROVEN };
enum hint { HINT_NONE, HINT_ALLOC, HINT_MALLOC };

/* The allocations that rise to a stack or a centre. They are counted, so that a rare path decides nothing. */
struct flow {
	uint64_t sizes;
	double direct;	/* from itself, or from links */
	double wrapped; /* through a wrapper */
	uint8_t links;	/* the most frames on trial on their way */
};

struct evidence {
	struct flow flow;
	uint32_t callers;
	uint64_t kinds_of_caller; /* a bit for each different set of sizes that a caller gets, by hash */
	uint64_t fixed_sizes;	  /* of callers that get just one */
};

struct edge {
	uint32_t centre;
	uint64_t sizes; /* 0 if nothing passes in this round */
};

struct survey {
	struct loader *loader;
	enum standing *standings; /* by centre, as are the next two */
	double *below; /* all allocations under its frames. What does not rise to it came through an ordinary function
			*/
	struct evidence *evidence;
	struct flow *flows; /* by stack, as are the next two */
	bool *reached;
	uint32_t *edge_of; /* its index plus one, or 0 until needed */
	VEC(struct edge) edges;
	struct map edge_indices;
};

/* As centres_public_name() gives them. */
static const char *const standard_names[] = {
	"std::*",	  "gnu_cxx::*",	  "alloc::*",	   "core::*",
	"hashbrown::*",	  "rust_*alloc*", "rustc::*",	   "rdl_*alloc*",
	"strdup",	  "strndup",	  "wcsdup",	   "asprintf*",
	"vasprintf*",	  "getline",	  "getdelim",	   "xmalloc",
	"xcalloc",	  "xrealloc",	  "xreallocarray", "xstrdup",
	"xstrndup",	  "xmemdup",	  "g_malloc*",	   "g_realloc*",
	"g_try_*alloc*",  "g_strdup",	  "g_strndup",	   "g_memdup*",
	"g_slice_alloc*", "reallocarray", "_obstack_*",	   "cxa_allocate_exception",
	"gthread_*",	  "rust_try",
};

/* Rust writes a method as `<Type as Trait>::name`. It belongs with its type, unless that is a bare `T`. */
static const char *owner_name(const char *name)
{
	const char *trait = strstr(name, " as "), *path = strstr(name, "::");

	if (*name != '<')
		return name;
	return trait && path > trait ? trait + strlen(" as ") : name + strspn(name, "<&");
}

static const char *const standard_modules[] = { "libstdc++.so*", "libc++.so*" };
static const char *const standard_files[] = { "/rustc/*", "/rust/deps/*", "library/alloc/*", "library/std/*" };

bool wrappers_is_standard(const struct function *function)
{
	const char *name = function->base_name;

	return function_only_allocates(function) ||
	       patterns_match(standard_names, COUNT_OF(standard_names), centres_public_name(owner_name(name))) ||
	       patterns_match(standard_modules, COUNT_OF(standard_modules), binary_name(function->binary)) ||
	       patterns_match(standard_files, COUNT_OF(standard_files), function->file);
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

void wrappers_observe(struct loader *loader, const struct cursor *end, const struct raw_row *row)
{
	vec_extend(&loader->allocated, loader->profile->stacks.count);
	loader->allocated.items[end->stack].sizes |= 1ULL << (row->key.size_class % 64);
	loader->allocated.items[end->stack].count += (double)row->count;
	if (end->place == NONE)
		return;

	struct place *place = &loader->places.items[end->place];

	/* An inlined function has an address for each of its callers. */
	if (!place->allocates && place->count == 1)
		loader->facts.items[place->centre].allocating_calls++;
	place->allocates = true;
}

static void add_flow(struct flow *sum, struct flow flow)
{
	sum->sizes |= flow.sizes;
	sum->direct += flow.direct;
	sum->wrapped += flow.wrapped;
	sum->links = larger(sum->links, flow.links);
}

static struct flow flow_through(struct flow flow, enum standing standing)
{
	if (standing != ON_TRIAL)
		return (struct flow){ flow.sizes, 0, flow.direct + flow.wrapped, 0 };
	flow.links += flow.links < MOST_LINKS;
	return flow;
}

static struct edge *edge_to_caller(struct survey *survey, uint32_t stack)
{
	const struct profile *profile = survey->loader->profile;

	if (!survey->edge_of[stack]) {
		uint32_t centre = stack_frame(profile, stack)->centre;
		uint32_t caller = stack_frame(profile, profile->stacks.items[stack].parent)->centre;
		uint32_t edge = map_intern(&survey->edge_indices, map_pair(centre, caller), survey->edges.count);

		if (edge == survey->edges.count)
			vec_push(&survey->edges, (struct edge){ centre, 0 });
		survey->edge_of[stack] = edge + 1;
	}
	return &survey->edges.items[survey->edge_of[stack] - 1];
}

static void rise(struct survey *survey, uint32_t stack, struct flow flow)
{
	const struct profile *profile = survey->loader->profile;
	uint32_t centre = stack_frame(profile, stack)->centre, parent = profile->stacks.items[stack].parent;

	add_flow(&survey->evidence[centre].flow, flow);
	if (survey->standings[centre] == ORDINARY) {
		edge_to_caller(survey, stack)->sizes |= flow.sizes;
		return;
	}
	add_flow(&survey->flows[parent], flow_through(flow, survey->standings[centre]));
	survey->reached[parent] = true;
}

/* Lets every allocation rise through the frames that are not ordinary, and notes where it stops. */
static void gather(struct survey *survey)
{
	const struct allocated *allocated = survey->loader->allocated.items;

	for (size_t i = survey->loader->allocated.count; i-- > ROOT + 1;) {
		struct flow flow = { .sizes = allocated[i].sizes, .direct = allocated[i].count };

		if (survey->reached[i]) {
			add_flow(&flow, survey->flows[i]);
			survey->flows[i] = (struct flow){};
		}
		if (flow.sizes)
			rise(survey, i, flow);
	}
	vec_each(edge, &survey->edges) {
		struct evidence *evidence = &survey->evidence[edge->centre];

		if (!edge->sizes)
			continue;
		evidence->callers++;
		evidence->kinds_of_caller |= 1ULL << edge->sizes % 61;
		evidence->fixed_sizes |= __builtin_popcountll(edge->sizes) == 1 ? edge->sizes : 0;
		edge->sizes = 0;
	}
}

static enum standing judge(const struct centre *centre, const struct evidence *evidence, uint32_t calls, double below)
{
	const struct flow *flow = &evidence->flow;
	enum hint hint = hint_of(centre);
	uint32_t kinds = __builtin_popcountll(evidence->kinds_of_caller);
	double risen = flow->direct + flow->wrapped;
	bool outer = flow->wrapped > flow->direct, many = evidence->callers >= MANY_CALLERS;
	/* A growing container also has callers with different sizes, but each of them has a range. */
	bool chosen = kinds >= CALLERS && (many || __builtin_popcountll(evidence->fixed_sizes) > 1);

	if (hint == HINT_NONE && calls > MOST_CALLS && calls * CALLERS_PER_CALL > evidence->callers)
		return ORDINARY;
	if (below - risen > risen * (hint == HINT_NONE ? MOST_INDIRECT_SHARE : 1))
		return ORDINARY;
	if (hint != HINT_NONE && (kinds >= CALLERS_IF_NAMED || (hint == HINT_MALLOC && evidence->callers >= CALLERS)))
		return PROVEN;
	if (chosen && (!outer || (centre->unnamed && many)))
		return PROVEN;

	bool may_link = (centre->unnamed || evidence->callers == 1) && !outer &&
			__builtin_popcountll(flow->sizes) >= SIZES_FOR_TRIAL;

	return flow->links < MOST_LINKS && (hint != HINT_NONE || may_link) ? ON_TRIAL : ORDINARY;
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
		survey->standings[i] = judge(&profile->centres.items[i], &survey->evidence[i],
					     survey->loader->facts.items[i].allocating_calls, survey->below[i]);
		changed |= survey->standings[i] != ORDINARY;
	}
	free(survey->evidence);
	return changed;
}

static double *count_below(const struct loader *loader)
{
	const struct profile *profile = loader->profile;
	double *by_stack = xcalloc(profile->stacks.count, sizeof(*by_stack));
	double *by_centre = xcalloc(profile->centres.count, sizeof(*by_centre));

	for (size_t i = loader->allocated.count; i-- > ROOT + 1;) {
		by_stack[i] += loader->allocated.items[i].count;
		by_stack[profile->stacks.items[i].parent] += by_stack[i];
		by_centre[stack_frame(profile, i)->centre] += by_stack[i];
	}
	free(by_stack);
	return by_centre;
}

static void find_wrappers(struct loader *loader, enum standing *standings)
{
	size_t stacks = loader->profile->stacks.count;
	struct survey survey = { .loader = loader, .standings = standings, .below = count_below(loader) };

	survey.flows = xcalloc(stacks, sizeof(*survey.flows));
	survey.reached = xcalloc(stacks, sizeof(*survey.reached));
	survey.edge_of = xcalloc(stacks, sizeof(*survey.edge_of));
	for (int round = 0; round < MOST_ROUNDS && survey_round(&survey); round++)
		continue;
	free(survey.below);
	free(survey.flows);
	free(survey.reached);
	free(survey.edge_of);
	vec_free(&survey.edges);
	map_free(&survey.edge_indices);
}

/* Each stack's site: above the outermost wrapper in the unbroken run of wrappers and links at its leaf end. */
static uint32_t *find_sites(const struct profile *profile, const enum standing *standings)
{
	uint32_t *sites = xcalloc(profile->stacks.count, sizeof(*sites));

	for (uint32_t i = ROOT + 1; i < profile->stacks.count; i++) {
		uint32_t parent = profile->stacks.items[i].parent;
		enum standing standing = standings[stack_frame(profile, i)->centre];
		/* The routine that starts every std::thread says less than the frame below it. */
		bool under_trampoline = stack_centre(profile, parent)->starts_thread &&
					standings[stack_frame(profile, parent)->centre] == STANDARD;
		bool has_caller = stack_has_caller(profile, i) && !under_trampoline;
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
		if (profile->query.cut_wrappers)
			sample->stack = sample->site;
	}
	free(passed);
}

/* A wait in std::mutex::lock belongs to its caller too. Call this while only the standard functions have a standing. */
static void move_waits(struct profile *profile, const enum standing *standings)
{
	uint32_t *sites = profile->run.has_waits ? find_sites(profile, standings) : nullptr;

	vec_each(sample, &profile->samples) {
		if (!sites || sample->measure < RAW_WAIT)
			continue;
		sample->site = sites[sample->stack];
		if (profile->query.cut_wrappers)
			sample->stack = sample->site;
	}
	free(sites);
}

void wrappers_fold(struct loader *loader)
{
	struct profile *profile = loader->profile;

	if (profile->query.keep_wrappers)
		return;

	enum standing *standings = xcalloc(profile->centres.count, sizeof(*standings));

	for (size_t i = 0; i < profile->centres.count; i++) {
		struct centre *centre = &profile->centres.items[i];

		centre->standard = centre->function && wrappers_is_standard(centre->function);
		standings[i] = centre->standard ? STANDARD : ORDINARY;
	}
	move_waits(profile, standings);
	find_wrappers(loader, standings);

	uint32_t *sites = find_sites(profile, standings);

	move_sites(profile, sites);
	free(sites);
	free(standings);
}
