#include "read/catalog.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/clock.h"

struct finder {
	struct catalog *catalog;
	struct interner files; /* those seen, and folders */
	struct map runs;       /* run_id to number */
};

static bool is_new_file(struct finder *finder, dev_t device, ino_t inode)
{
	const uint64_t identity[] = { device, inode };
	size_t before = finder->files.entries.count;

	return intern_bytes(&finder->files, identity, sizeof(identity)) == before;
}

static const char *read_program(struct catalog *catalog, const struct input *in)
{
	char first[PATH_MAX] = "";

	if (in->header.command)
		input_read(in, (uint64_t)in->header.command * RAW_REF_UNIT, first, sizeof(first) - 1);

	/* A server that has set its title, as in `nginx: worker process`, may have a slash anywhere. */
	const char *name = strstr(first, ": ") ? first : basename(first);

	return intern_text(&catalog->texts, *name ? name : "?");
}

static void add_source(struct finder *finder, const struct input *in, bool named)
{
	const struct raw_header *header = &in->header;

	if (!is_new_file(finder, in->device, in->inode))
		return;

	struct source source = {
		.path = intern_text(&finder->catalog->texts, in->path),
		.program = read_program(finder->catalog, in),
		.named = named,
		.running = in->running,
		.run = map_intern(&finder->runs, header->run_id, finder->runs.count),
		.pid = header->pid,
		.rank = header->rank,
		.flags = header->flags,
		.end_kind = header->end_kind,
		.start_monotonic_ns = header->start_monotonic_ns,
		.latest = header->latest,
	};

	vec_push(&finder->catalog->sources, source);
}

static void warn(struct catalog *catalog, const struct error *err)
{
	vec_push(&catalog->warnings, intern_text(&catalog->texts, err->message));
}

/* A process that is starting, or was killed as it started, has a file with no header yet, and no costs. */
static bool is_unborn(const struct input *in)
{
	static const char blank[sizeof(in->header.magic)];

	return in->inode && !memcmp(in->header.magic, blank, sizeof(blank));
}

static void add_child(struct finder *finder, const char *path, const uint64_t *run_id)
{
	struct input in;
	struct error err;

	if (!input_open(&in, path, &err)) {
		if (!is_unborn(&in))
			warn(finder->catalog, &err);
		return;
	}
	if (!run_id || in.header.run_id == *run_id)
		add_source(finder, &in, false);
	input_close(&in);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static void add_children(struct finder *finder, const char *folder, const uint64_t *run_id)
{
	struct dirent **entries = nullptr;
	struct stat status;
	struct error err;

	if (stat(folder, &status) == 0 && !is_new_file(finder, status.st_dev, status.st_ino))
		return;

	int count = scandir(folder, &entries, is_visible, alphasort);

	if (count < 0 && errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG) {
		error_set(&err, "%s: %s; child processes are missing", folder, strerror(errno));
		warn(finder->catalog, &err);
	}
	for (int i = 0; i < count; i++) {
		char *path = xasprintf("%s/%s", folder, entries[i]->d_name);

		add_child(finder, path, run_id);
		free(path);
		free(entries[i]);
	}
	free(entries);
}

static void add_children_of(struct finder *finder, const char *path, uint64_t run_id)
{
	char *folder = xasprintf("%s%s", path, RAW_CHILDREN_SUFFIX);

	add_children(finder, folder, &run_id);
	free(folder);
}

/* A link, such as profrun --link makes, has its children beside the file that it leads to. */
static bool add_run(struct finder *finder, const char *path, struct error *err)
{
	char real[PATH_MAX];
	struct stat status;
	struct input in;

	if (!input_open(&in, path, err))
		return false;
	add_source(finder, &in, true);
	input_close(&in);
	add_children_of(finder, path, in.header.run_id);
	if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode) && realpath(path, real))
		add_children_of(finder, real, in.header.run_id);
	return true;
}

/* The length of FILE if the path is a folder FILE.d or FILE.d/, or else 0. */
static size_t owner_length(const char *path)
{
	size_t length = strlen(path), suffix = strlen(RAW_CHILDREN_SUFFIX);
	struct stat status;

	while (length && path[length - 1] == '/')
		length--;
	if (length <= suffix || strncmp(path + length - suffix, RAW_CHILDREN_SUFFIX, suffix) != 0)
		return 0;
	return !stat(path, &status) && S_ISDIR(status.st_mode) ? length - suffix : 0;
}

static bool add_path(struct finder *finder, const char *path, struct error *err)
{
	size_t length = owner_length(path);
	struct stat status;
	bool added = true;

	if (!length)
		return add_run(finder, path, err);

	char *owner = xstrndup(path, length);

	if (stat(owner, &status))
		add_children(finder, path, nullptr);
	else
		added = add_run(finder, owner, err);
	free(owner);
	return added;
}

static int compare_sources(const void *left, const void *right)
{
	const struct source *a = left, *b = right;

	if (a->run != b->run)
		return COMPARE(a->run, b->run);
	if (a->start_monotonic_ns != b->start_monotonic_ns)
		return COMPARE(a->start_monotonic_ns, b->start_monotonic_ns);
	return strcmp(a->path, b->path);
}

/* They have one pid. An exec that bypassed libc, as Go's does, shows only in this. */
static void succeed(struct source *earlier, struct source *later)
{
	if (earlier->end_kind == RAW_END_UNKNOWN && !earlier->running && !(later->flags & RAW_FORKED))
		earlier->end_kind = RAW_END_EXEC;
	if (earlier->end_kind == RAW_END_EXEC)
		later->inherited = earlier->latest;
}

static void place_in_time(struct catalog *catalog)
{
	const struct source *first = catalog->sources.items;
	uint64_t now = monotonic_ns();
	struct map newest_image = {};

	vec_each(source, &catalog->sources) {
		uint64_t process = map_pair(source->run, source->pid), elapsed_ns = source->latest.time_ns;
		uint32_t earlier = map_get(&newest_image, process);

		if (source->run != first->run)
			first = source;
		if (source->running && source->end_kind == RAW_END_UNKNOWN && now > source->start_monotonic_ns)
			elapsed_ns = now - source->start_monotonic_ns;
		source->start_ns = source->start_monotonic_ns - first->start_monotonic_ns;
		source->end_ns = source->start_ns + elapsed_ns;
		if (earlier != NONE)
			succeed(&catalog->sources.items[earlier], source);
		map_set(&newest_image, process, source - catalog->sources.items);
	}
	map_free(&newest_image);
}

bool catalog_build(struct catalog *catalog, const char *const *paths, size_t count, struct error *err)
{
	struct finder finder = { .catalog = catalog };
	bool found = true;

	*catalog = (struct catalog){};
	for (size_t i = 0; i < count && found; i++)
		found = add_path(&finder, paths[i], err);
	if (found && !catalog->sources.count)
		found = error_set(err, "%s: there is no profile in it", count ? paths[0] : "the command line");
	vec_sort(&catalog->sources, compare_sources);
	place_in_time(catalog);
	interner_free(&finder.files);
	map_free(&finder.runs);
	return found;
}

void catalog_free(struct catalog *catalog)
{
	vec_free(&catalog->sources);
	vec_free(&catalog->warnings);
	interner_free(&catalog->texts);
}
