/* Drives the stages of load.h. */
#include "model/load.h"

#include <stdio.h>

#include "base/alloc.h"

enum { MOST_FILE_WARNINGS = 5 };

static void warn_of_file(struct loader *loader, const char *message)
{
	if (loader->bad_files++ < MOST_FILE_WARNINGS)
		profile_warn(loader->profile, "%s", message);
}

static bool is_selected(struct loader *loader, const struct source *source)
{
	char pid[sizeof("4294967295")], rank[sizeof("rank-2147483648")];
	const char *names[] = { source->program, pid, source->rank < 0 ? nullptr : rank };

	snprintf(pid, sizeof(pid), "%u", source->pid);
	snprintf(rank, sizeof(rank), "rank%d", source->rank);
	return filters_keep(loader, FILTER_PROCESSES, names, COUNT_OF(names));
}

/* Each MPI rank is a part of the whole, and so is each run without ranks. */
static uint64_t part_of(const struct source *source)
{
	return map_pair(source->run, source->rank + 1U);
}

static int compare_sources(const void *left, const void *right)
{
	const struct source *a = left, *b = right;

	if (part_of(a) != part_of(b))
		return COMPARE(part_of(a), part_of(b));
	return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns) : COMPARE(a->pid, b->pid);
}

/* In a run with ranks, the processes without one are the launcher, and no part of the comparison. */
static bool counts_as_rank(const struct loader *loader, const struct source *source)
{
	return source->rank >= 0 || !loader->has_ranks;
}

static bool ends_part(const struct catalog *catalog, const struct source *source)
{
	return source == vec_last(&catalog->sources) || part_of(source) != part_of(source + 1);
}

static bool select_sources(struct loader *loader, struct error *err)
{
	struct catalog *catalog = &loader->catalog;
	size_t kept = 0;

	loader->start_ns = UINT64_MAX;
	loader->profile->run.has_timeline = true;
	vec_each(source, &catalog->sources) {
		if (!is_selected(loader, source))
			continue;
		catalog->sources.items[kept++] = *source;
		loader->start_ns = smaller(loader->start_ns, source->start_ns);
		loader->end_ns = larger(loader->end_ns, source->end_ns);
		loader->has_ranks |= source->rank >= 0;
		loader->profile->run.has_timeline &= (source->flags & RAW_TIMELINE) != 0;
	}
	if (!kept)
		return error_set(err, "--process=%s matches no process; give a program's name, such as %s, or a pid",
				 loader->profile->query.processes.items[0], vec_last(&catalog->sources)->program);
	catalog->sources.count = kept;
	vec_sort(&catalog->sources, compare_sources);
	vec_each(source, &catalog->sources)
		loader->profile->run.ranks += ends_part(catalog, source) && counts_as_rank(loader, source);
	return true;
}

static void merge_recording(struct merge *merge)
{
	vec_each(module, &merge->recording.modules) {
		if (!module->number || module->number > RAW_MAX_MODULES)
			continue;
		vec_extend(&merge->modules, module->number + 1);
		merge->modules.items[module->number].raw = module;
	}
	censuses_add_idle(merge);
	threads_merge(merge);
	regions_note_entries(merge);
	samples_of_rows(merge);
	ticks_merge(merge);
	heap_merge(merge);
	calls_merge(merge);
	holders_merge(merge);
	marks_merge(merge);
	moments_merge(merge);
	statistics_merge(merge);
	rss_merge(merge);
	processes_merge(merge);
}

static bool merge_source(struct loader *loader, const struct source *source, struct error *err)
{
	struct merge merge = { .loader = loader, .profile = loader->profile, .source = source };

	if (!recording_read(&merge.recording, source->path, err))
		return false;
	if (*merge.recording.damage.message)
		warn_of_file(loader, merge.recording.damage.message);
	merge_recording(&merge);

	recording_free(&merge.recording);
	vec_free(&merge.modules);
	vec_free(&merge.path);
	vec_free(&merge.allocator_rows);
	vec_free(&merge.idle);
	map_free(&merge.entries);
	map_free(&merge.details);
	free(merge.cursors);
	free(merge.threads);
	free(merge.row_samples);
	return true;
}

static bool merge_sources(struct loader *loader, struct error *err)
{
	vec_each(warning, &loader->catalog.warnings)
		warn_of_file(loader, *warning);
	vec_each(source, &loader->catalog.sources) {
		loader->in_rank = loader->profile->run.ranks > 1 && counts_as_rank(loader, source);
		if (!merge_source(loader, source, err)) {
			if (source->named)
				return false;
			warn_of_file(loader, err->message);
		}
		if (loader->in_rank && ends_part(&loader->catalog, source))
			spread_end_rank(loader, source->rank >= 0 ? (uint32_t)source->rank : source->run);
	}
	if (loader->bad_files > MOST_FILE_WARNINGS)
		profile_warn(loader->profile, "%zu more files are damaged", loader->bad_files - MOST_FILE_WARNINGS);
	return loader->profile->run.processes.count > 0;
}

static void finish(struct loader *loader)
{
	centres_finish(loader);
	filters_finish(loader);
	samples_finish(loader);
	threads_finish(loader);
	ticks_finish(loader);
	calls_finish(loader);
	marks_finish(loader);
	moments_finish(loader);
	statistics_finish(loader);
	processes_finish(loader);
	wrappers_fold(loader);
	remarks_write(loader);
}

static void free_loader(struct loader *loader)
{
	struct map *maps[] = { &loader->modules, &loader->centres, &loader->threads, &loader->calls,
			       &loader->holdings };

	for (size_t i = 0; i < COUNT_OF(maps); i++)
		map_free(maps[i]);
	vec_each(places, &loader->module_places)
		map_free(places);
	for (enum filter filter = 0; filter < FILTER_COUNT; filter++)
		free(loader->matched[filter]);
	catalog_free(&loader->catalog);
	interner_free(&loader->frames);
	interner_free(&loader->detail_keys);
	vec_free(&loader->facts);
	vec_free(&loader->module_places);
	vec_free(&loader->places);
	vec_free(&loader->place_frames);
	vec_free(&loader->allocated);
	free(loader->sampled_found);
}

static bool load(struct loader *loader, const char *const *paths, size_t path_count, struct error *err)
{
	filters_start(loader);
	centres_start(loader);
	spread_start(loader);

	bool loaded = catalog_build(&loader->catalog, paths, path_count, err) && select_sources(loader, err) &&
		      merge_sources(loader, err);

	branches_free(&loader->stacks);
	branches_free(&loader->samples);
	branches_free(&loader->steps);
	spread_finish(loader);
	if (loaded)
		finish(loader);
	free_loader(loader);
	return loaded;
}

struct profile *profile_load(const char *const *paths, size_t path_count, const struct query *query,
			     struct symbolizer *symbolizer, struct error *err)
{
	/* Names are settled only once all are known, so a filter that names `f(int)` takes a second pass. */
	for (bool is_last = false;; is_last = true) {
		struct loader loader = { .profile = xcalloc(1, sizeof(struct profile)), .symbolizer = symbolizer };

		loader.profile->query = *query;

		bool loaded = load(&loader, paths, path_count, err);

		if (loaded && (is_last || !loader.names_matter))
			return loader.profile;
		profile_destroy(loader.profile);
		if (!loaded)
			return nullptr;
	}
}
