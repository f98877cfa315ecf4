#include "forge.h"

#include <check.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

/* The thread comes first, so that rows know its ref. */
enum { THREAD_REF = (sizeof(struct raw_header) + sizeof(struct raw_chunk)) / RAW_REF_UNIT };

struct error forge_error;

static char folder[] = "/tmp/libprof-test-XXXXXX";
static struct symbolizer *symbolizer;
static VEC(struct profile *) profiles;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static void clean_up(void)
{
	vec_each(profile, &profiles)
		profile_destroy(*profile);
	vec_free(&profiles);
	symbolizer_destroy(symbolizer);
	nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void set_up(void)
{
	if (symbolizer)
		return;
	ck_assert(mkdtemp(folder) && !chdir(folder));
	symbolizer = symbolizer_create(&(struct symbol_options){});
	atexit(clean_up);
}

struct forge forge_start(const char *program, uint32_t pid)
{
	struct forge forge = {
		.header = { .version = RAW_VERSION,
			    .header_size = sizeof(struct raw_header),
			    .run_id = 1,
			    .pid = pid,
			    .rank = -1,
			    .end_kind = RAW_END_EXIT,
			    .rate_hz = 250,
			    .latest.time_ns = 1000 * MS,
			    .heap.peak_epoch = 1 },
		.thread = { .name = "first", .tid = pid, .threads = 1 },
	};

	memcpy(forge.header.magic, RAW_MAGIC, sizeof(forge.header.magic));
	set_up();
	forge_chunk(&forge, RAW_THREAD, &forge.thread, sizeof(forge.thread));
	forge.header.command = forge_text(&forge, program);
	return forge;
}

void *forge_record(struct forge *forge, uint32_t ref)
{
	return forge->body.items + (size_t)ref * RAW_REF_UNIT - sizeof(forge->header);
}

uint32_t forge_chunk(struct forge *forge, uint32_t kind, const void *record, uint32_t size)
{
	struct raw_chunk chunk = { kind, kind == RAW_STRING ? 1 : size, (size + 7) & ~7U, size };
	size_t start = forge->body.count, end = start + sizeof(chunk) + chunk.capacity;

	vec_extend(&forge->body, end);
	memcpy(mempcpy(forge->body.items + start, &chunk, sizeof(chunk)), record, size);
	return (sizeof(forge->header) + start + sizeof(chunk)) / RAW_REF_UNIT;
}

uint32_t forge_text(struct forge *forge, const char *text)
{
	return forge_chunk(forge, RAW_STRING, text, strlen(text) + 1);
}

uint32_t forge_stack(struct forge *forge, const char *stack)
{
	uint32_t parent = 0;

	for (const char *at = stack; *at; at += *at == ';') {
		size_t length = strcspn(at, ";");
		uint32_t path = intern_bytes(&forge->paths, stack, at + length - stack);

		if (path == forge->nodes.count) {
			char *name = xstrndup(at, length);
			struct raw_node node = { .frame = raw_frame(RAW_TAG_REGION, 0, forge_text(forge, name)),
						 .parent = parent };

			vec_push(&forge->nodes, forge_chunk(forge, RAW_NODE, &node, sizeof(node)));
			free(name);
		}
		parent = forge->nodes.items[path];
		at += length;
	}
	return parent;
}

uint32_t forge_row(struct forge *forge, const char *stack, struct raw_row row)
{
	row.key.node = stack ? forge_stack(forge, stack) : row.key.node;
	row.key.thread = THREAD_REF;
	if (row.key.measure == RAW_TIME) {
		forge->thread.cpu_ns += row.amount;
		forge->header.latest.user_ns += row.amount;
	} else if (row.key.measure == RAW_HEAP) {
		forge->thread.bytes += row.amount;
		forge->thread.allocations += row.count;
		forge->header.heap.now += row.live;
	}
	return forge_chunk(forge, RAW_ROW, &row, sizeof(row));
}

uint32_t forge_time(struct forge *forge, const char *stack, uint64_t ns)
{
	return forge_row(forge, stack,
			 (struct raw_row){ .key.measure = RAW_TIME, .amount = ns, .count = ns / (4 * MS) });
}

uint32_t forge_bytes(struct forge *forge, const char *stack, uint64_t bytes)
{
	return forge_row(forge, stack, (struct raw_row){ .key.measure = RAW_HEAP, .amount = bytes, .count = 1 });
}

void forge_census(struct forge *forge, uint64_t time_ns, uint64_t heap)
{
	struct raw_census census = { .number = ++forge->header.census_count, .usage.time_ns = time_ns, .heap = heap };

	forge_chunk(forge, RAW_CENSUS, &census, sizeof(census));
}

void forge_history(struct forge *forge, uint32_t row, uint32_t census, int64_t live)
{
	forge_chunk(forge, RAW_HISTORY, &(struct raw_history){ row, census, live }, sizeof(struct raw_history));
}

void forge_finish(struct forge *forge, const char *path)
{
	FILE *file = fopen(path, "w");

	ck_assert_ptr_nonnull(file);
	memcpy(forge_record(forge, THREAD_REF), &forge->thread, sizeof(forge->thread));
	forge->header.end = sizeof(forge->header) + forge->body.count;
	fwrite(&forge->header, sizeof(forge->header), 1, file);
	fwrite(forge->body.items, 1, forge->body.count, file);
	ck_assert_int_eq(fclose(file), 0);
	vec_free(&forge->body);
	vec_free(&forge->nodes);
	interner_free(&forge->paths);
}

struct profile *forge_load(const char *paths, struct query query)
{
	char *copy = xstrdup(paths), *rest = copy;
	VEC(const char *) words = {};

	set_up();
	while (rest)
		vec_push(&words, strsep(&rest, " "));
	vec_push(&profiles, profile_load(words.items, words.count, &query, symbolizer, &forge_error));
	vec_free(&words);
	free(copy);
	return *vec_last(&profiles);
}

struct flat_row forge_flat_row(const struct profile *profile, const char *name)
{
	struct flat *flat = flat_build(profile, FLAT_CENTRES, FLAT_EVERY_METRIC);
	struct flat_row found = {};

	vec_each(row, &flat->rows)
		if (!strcmp(profile->centres.items[row->centre].name, name))
			found = *row;
	flat_destroy(flat);
	return found;
}
