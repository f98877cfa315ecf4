/* Gives modules, centres and frames their indices, asking the symbolizer once for each address. */
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/pattern.h"
#include "model/load.h"

static const struct {
	const char *name, *module;
} built_in[] = {
	[CENTRE_REGION] = { nullptr, "prof.h" },  [CENTRE_MAIN] = { "MAIN", "MAIN" },
	[CENTRE_CAF] = { "CAF", nullptr },	  [CENTRE_GC] = { "GC", "GC" },
	[CENTRE_SYSTEM] = { "SYSTEM", "SYSTEM" }, [CENTRE_OVERHEAD] = { "OVERHEAD_of", "PROFILING" },
	[CENTRE_CUT] = { "[cut]", "MAIN" },
};

static const struct {
	const char *name;
	enum role role;
} roles[] = {
	{ "operator new", ROLE_NEW },
	{ "operator new[]", ROLE_NEW_ARRAY },
	{ "operator delete", ROLE_ALLOCATOR },
	{ "operator delete[]", ROLE_ALLOCATOR },
	{ "malloc", ROLE_ALLOCATOR },
	{ "calloc", ROLE_ALLOCATOR },
	{ "realloc", ROLE_ALLOCATOR },
	{ "reallocarray", ROLE_ALLOCATOR },
	{ "free", ROLE_ALLOCATOR },
	{ "cfree", ROLE_ALLOCATOR },
	{ "memalign", ROLE_ALLOCATOR },
	{ "posix_memalign", ROLE_ALLOCATOR },
	{ "aligned_alloc", ROLE_ALLOCATOR },
	{ "valloc", ROLE_ALLOCATOR },
	{ "pvalloc", ROLE_ALLOCATOR },
	{ "malloc_trim", ROLE_ALLOCATOR },
	{ "malloc_usable_size", ROLE_ALLOCATOR },
	{ "_int_malloc", ROLE_ALLOCATOR },
	{ "_int_free", ROLE_ALLOCATOR },
	{ "_int_realloc", ROLE_ALLOCATOR },
	{ "_int_memalign", ROLE_ALLOCATOR },
	{ "_mid_memalign", ROLE_ALLOCATOR },
	{ "munmap_chunk", ROLE_ALLOCATOR },
	{ "dlopen", ROLE_DLOPEN },
	{ "dlmopen", ROLE_DLOPEN },
	{ "exit", ROLE_EXIT },
	{ "tls_get_addr", ROLE_TLS },
};

const char *centres_public_name(const char *name)
{
	static const char *const prefixes[] = { "__GI_", "__libc_", "___", "__" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		name = after_prefix(name, prefixes[i]) ?: name;
	return name;
}

static enum role role_of(const char *base_name)
{
	const char *name = centres_public_name(base_name);

	for (size_t i = 0; i < COUNT_OF(roles); i++)
		if (*name == *roles[i].name && !strcmp(name, roles[i].name))
			return roles[i].role;
	return ROLE_NONE;
}

bool centre_name_is_allocator(const char *name)
{
	enum role role = role_of(name);

	return role == ROLE_ALLOCATOR || role == ROLE_NEW || role == ROLE_NEW_ARRAY;
}

static uint32_t add_module(struct loader *loader, const void *key, const struct module *module)
{
	struct profile *profile = loader->profile;
	uint32_t index = map_intern(&loader->modules, (uintptr_t)key, profile->modules.count);

	if (index == profile->modules.count) {
		vec_push(&profile->modules, *module);
		vec_extend(&loader->module_places, profile->modules.count);
	}
	return index;
}

static uint32_t built_in_module(struct loader *loader, enum centre_kind kind)
{
	const char *name = profile_text(loader->profile, built_in[kind].module);

	return add_module(loader, name, &(struct module){ .name = name, .path = "", .build_id = "" });
}

static struct binary *find_binary(const struct merge *merge, const struct raw_module *raw)
{
	const struct recording *recording = &merge->recording;
	struct binary_identity identity = {
		.path = raw->path == NONE ? "[unknown]" : recording_text(recording, raw->path),
		.build_id = raw->build_id,
		.build_id_size = raw->build_id_size,
		.file_size = raw->file_size,
		.file_mtime_ns = raw->file_mtime_ns,
	};

	if (raw->image != NONE) {
		identity.image = recording->strings.items[raw->image].bytes;
		identity.image_size = recording->strings.items[raw->image].size;
	}
	return symbolizer_binary(merge->loader->symbolizer, &identity);
}

static uint32_t merge_module(struct merge *merge, const struct raw_module *raw, struct binary *binary)
{
	char build_id[2 * sizeof(raw->build_id) + 1] = "";
	uint32_t known = map_get(&merge->loader->modules, (uintptr_t)binary);

	if (known != NONE)
		return known;
	for (size_t i = 0; i < raw->build_id_size; i++)
		snprintf(build_id + 2 * i, sizeof("ff"), "%02x", raw->build_id[i]);

	struct module module = {
		.name = profile_text(merge->profile, binary_name(binary)),
		.path = profile_text(merge->profile, binary_path(binary)),
		.build_id = profile_text(merge->profile, build_id),
		.executable = raw->flags & RAW_EXECUTABLE,
		.binary = binary,
	};

	return add_module(merge->loader, binary, &module);
}

uint32_t centres_module(struct merge *merge, uint32_t number)
{
	static const struct raw_module unknown = { .path = NONE, .image = NONE };
	const struct raw_header *header = &merge->recording.header;

	vec_extend(&merge->modules, number + 1);

	struct process_module *module = &merge->modules.items[number];
	const struct raw_module *raw = module->raw ? module->raw : &unknown;

	if (module->module == ROOT)
		module->module = merge_module(
			merge, raw,
			number ? find_binary(merge, raw)
			       : symbolizer_jit(merge->loader->symbolizer, header->pid, header->start_unix_ns));
	return module->module;
}

uint32_t centres_module_flags(const struct merge *merge, uint32_t number)
{
	return number < merge->modules.count && merge->modules.items[number].raw
		       ? merge->modules.items[number].raw->flags
		       : 0;
}

struct binary *centres_binary(struct merge *merge, uint64_t frame)
{
	uint32_t module = centres_module(merge, raw_frame_module(frame));

	return merge->profile->modules.items[module].binary;
}

static uint32_t add_centre(struct loader *loader, uint64_t key, const struct centre *centre)
{
	struct centre_facts facts = {
		.filters = filters_of_centre(loader, centre),
		.role = centre->function ? role_of(centre->function->base_name) : ROLE_NONE,
		.frame = NONE,
	};

	map_set(&loader->centres, key, loader->profile->centres.count);
	vec_push(&loader->profile->centres, *centre);
	vec_push(&loader->facts, facts);
	return loader->profile->centres.count - 1;
}

static const char *file_name(struct profile *profile, const char *file)
{
	return file ? profile_text(profile, file) : nullptr;
}

static uint32_t function_centre(struct loader *loader, const struct function *function, uint32_t module)
{
	struct profile *profile = loader->profile;
	uint64_t key = map_pair(CENTRE_FUNCTION, function->id);
	uint32_t known = map_get(&loader->centres, key);

	if (known != NONE)
		return known;

	const char *name = profile_text(profile, function->name);
	struct centre centre = {
		.name = name,
		.full_name = function->full_name == function->name ? name : profile_text(profile, function->full_name),
		.mangled = function->mangled == function->name ? name : profile_text(profile, function->mangled),
		.file = file_name(profile, function->file),
		.line = function->line,
		.module = module,
		.unnamed = function->unnamed,
		.function = function,
	};

	return add_centre(loader, key, &centre);
}

static uint32_t named_centre(struct loader *loader, enum centre_kind kind, uint32_t id, const char *name,
			     uint32_t module)
{
	uint32_t known = map_get(&loader->centres, map_pair(kind, id));

	if (known != NONE)
		return known;

	struct centre centre = {
		.name = name,
		.full_name = name,
		.mangled = name,
		.module = kind == CENTRE_CAF ? module : built_in_module(loader, kind),
		.kind = kind,
	};

	return add_centre(loader, map_pair(kind, id), &centre);
}

uint32_t centres_built_in(struct loader *loader, enum centre_kind kind, uint32_t module)
{
	return named_centre(loader, kind, module, built_in[kind].name, module);
}

uint32_t centres_region(struct loader *loader, const char *name)
{
	const char *clean = profile_text(loader->profile, *name ? name : "[region]");

	return named_centre(loader, CENTRE_REGION, intern_id(&loader->profile->strings, clean), clean, ROOT);
}

static uint32_t add_frame(struct loader *loader, struct frame frame)
{
	const uint64_t key[] = { map_pair(frame.centre, frame.line), (uintptr_t)frame.file, frame.inlined };
	uint32_t index = intern_bytes(&loader->frames, key, sizeof(key));

	if (index == loader->profile->frames.count)
		vec_push(&loader->profile->frames, frame);
	return index;
}

uint32_t centres_frame(struct loader *loader, uint32_t index)
{
	const struct centre *centre = &loader->profile->centres.items[index];
	struct centre_facts *facts = &loader->facts.items[index];

	if (facts->frame == NONE)
		facts->frame = add_frame(loader, (struct frame){ index, centre->line, centre->file, false });
	return facts->frame;
}

/* prof.h's own functions are always inlined, and would part a region's entries from its costs. */
static struct source_chain without_prof_h(struct source_chain chain)
{
	while (chain.count > 1) {
		const struct function *last = chain.frames[chain.count - 1].function;

		if (!after_prefix(last->base_name, "prof_") || !last->file ||
		    strcmp(basename(last->file), "prof.h") != 0)
			break;
		chain.count--;
	}
	return chain;
}

uint32_t centres_place(struct merge *merge, uint64_t word)
{
	struct loader *loader = merge->loader;
	struct profile *profile = merge->profile;
	uint32_t module = centres_module(merge, raw_frame_module(word));
	uint64_t address = raw_frame_value(word);
	uint32_t index = map_intern(&loader->module_places.items[module], address, loader->places.count);

	if (index < loader->places.count)
		return index;

	struct source_chain chain = without_prof_h(binary_resolve(profile->modules.items[module].binary, address));

	vec_push(&loader->places, (struct place){ .first = loader->place_frames.count, .count = chain.count });
	for (size_t i = 0; i < chain.count; i++) {
		struct frame frame = {
			.centre = function_centre(loader, chain.frames[i].function, module),
			.line = chain.frames[i].line,
			.file = file_name(profile, chain.frames[i].file),
			.inlined = i > 0,
		};

		if (i == 0)
			vec_last(&loader->places)->centre = frame.centre;
		vec_push(&loader->place_frames, add_frame(loader, frame));
	}
	return index;
}

void centres_name_main(struct loader *loader, uint32_t index)
{
	struct centre *centre = &loader->profile->centres.items[index];

	if (!centre->unnamed)
		return;
	centre->name = centre->full_name = centre->mangled = "main";
	centre->unnamed = false;
	loader->facts.items[index].filters = filters_of_centre(loader, centre);
}

void centres_start(struct loader *loader)
{
	centres_frame(loader, centres_built_in(loader, CENTRE_MAIN, ROOT));
	vec_push(&loader->profile->stacks, (struct stack){ NONE, ROOT });
	if (!loader->profile->query.all)
		return;
	centres_frame(loader, centres_built_in(loader, CENTRE_GC, ROOT));
	centres_frame(loader, centres_built_in(loader, CENTRE_SYSTEM, ROOT));
	centres_frame(loader, centres_built_in(loader, CENTRE_OVERHEAD, ROOT));
}

void centres_finish(struct loader *loader)
{
	symbolizer_settle_names(loader->symbolizer);
	vec_each(centre, &loader->profile->centres)
		if (centre->function && !centre->function->unnamed && strcmp(centre->name, centre->function->name) != 0)
			centre->name = profile_text(loader->profile, centre->function->name);
}
