/* pprof's gzipped protocol buffer. Messages laid end to end merge, so each record is packed as a Profile of its own
 * and nothing large is held. Ids are the model's indices plus one. */
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "formats/export.h"
#include "formats/formats.h"
#include "formats/pprof.pb-c.h"

/* The names that Go's own profiles use. Any other metric is added, under our name, when it is asked for. */
static const struct sample_type {
	const char *name;
	enum metric metric;
} usual_types[] = {
	{ "cpu", METRIC_TIME },		 { "alloc_objects", METRIC_ALLOCS },
	{ "alloc_space", METRIC_BYTES }, { "inuse_objects", METRIC_LIVE_BLOCKS },
	{ "inuse_space", METRIC_LIVE },
};

static const char *const unit_names[] = { [UNIT_NS] = "nanoseconds", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count" };

enum { MOST_TYPES = COUNT_OF(usual_types) + 1, GZIP_WINDOW = MAX_WBITS + 16, BATCH_BYTES = 1 << 16 };

struct writer {
	FILE *out;
	const struct profile *profile;
	z_stream zip;
	VEC(uint8_t) packed; /* not yet compressed */
	struct interner strings;
	struct sample_type types[MOST_TYPES];
	size_t type_count;
	bool *frame_used;
	VEC(uint64_t) path;
};

static void compress_packed(struct writer *writer, int flush)
{
	uint8_t buffer[BATCH_BYTES];

	writer->zip.next_in = writer->packed.items;
	writer->zip.avail_in = writer->packed.count;
	do {
		writer->zip.next_out = buffer;
		writer->zip.avail_out = sizeof buffer;
		deflate(&writer->zip, flush);
		fwrite(buffer, 1, sizeof buffer - writer->zip.avail_out, writer->out);
	} while (!writer->zip.avail_out);
	writer->packed.count = 0;
}

static void put(struct writer *writer, const Pprof__Profile *part)
{
	size_t total = writer->packed.count + pprof__profile__get_packed_size(part);

	vec_reserve(&writer->packed, total);
	writer->packed.count += pprof__profile__pack(part, writer->packed.items + writer->packed.count);
	if (total >= BATCH_BYTES)
		compress_packed(writer, Z_NO_FLUSH);
}

/* Appends one item to a repeated field of the profile. */
#define put_item(writer, field, item)                                                                                  \
	do {                                                                                                           \
		Pprof__Profile part = PPROF__PROFILE__INIT;                                                            \
		typeof(*part.field) only = (item);                                                                     \
		part.n_##field = 1;                                                                                    \
		part.field = &only;                                                                                    \
		put(writer, &part);                                                                                    \
	} while (0)

static int64_t text(struct writer *writer, const char *string)
{
	return intern_id(&writer->strings, string ? string : "");
}

static Pprof__ValueType value_type(struct writer *writer, const struct sample_type *type)
{
	Pprof__ValueType value = PPROF__VALUE_TYPE__INIT;

	value.type_text = text(writer, type->name);
	value.unit_text = text(writer, unit_names[metric_specs[type->metric].unit]);
	return value;
}

/* Returns the type that pprof is to show first. */
static const struct sample_type *choose_types(struct writer *writer)
{
	enum metric metric = writer->profile->query.metric;

	for (size_t i = 0; i < COUNT_OF(usual_types); i++)
		writer->types[writer->type_count++] = usual_types[i];
	for (size_t i = 0; i < writer->type_count; i++)
		if (writer->types[i].metric == metric)
			return &writer->types[i];
	writer->types[writer->type_count] = (struct sample_type){ metric_specs[metric].name, metric };
	return &writer->types[writer->type_count++];
}

static void put_header(struct writer *writer)
{
	const struct run *run = &writer->profile->run;
	Pprof__Profile header = PPROF__PROFILE__INIT;
	Pprof__ValueType period_type = value_type(writer, &usual_types[0]);

	header.default_type_text = text(writer, choose_types(writer)->name);
	header.start_unix_ns = run->start_unix_ns;
	header.duration_ns = run->elapsed_ns;
	header.period_type = &period_type;
	header.period = run->period_ns;
	put(writer, &header);
	put_item(writer, comment_text, text(writer, run_main_process(&writer->profile->run)->command));
	for (size_t i = 0; i < writer->type_count; i++) {
		Pprof__ValueType type = value_type(writer, &writer->types[i]);

		put_item(writer, sample_types, &type);
	}
}

static void put_sample(struct writer *writer, uint32_t stack, int64_t *values)
{
	const struct stack *stacks = writer->profile->stacks.items;
	Pprof__Sample sample = PPROF__SAMPLE__INIT;

	writer->path.count = 0;
	for (; stack != NONE; stack = stacks[stack].parent) {
		writer->frame_used[stacks[stack].frame] = true;
		vec_push(&writer->path, stacks[stack].frame + 1);
	}
	sample.n_location_ids = writer->path.count;
	sample.location_ids = writer->path.items;
	sample.n_values = writer->type_count;
	sample.values = values;
	put_item(writer, samples, &sample);
}

/* The format repeats a whole stack in each sample, so samples of one stack are summed first. */
static void put_samples(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	int64_t (*values)[MOST_TYPES] = xcalloc(profile->stacks.count, sizeof *values);
	static const int64_t nothing[MOST_TYPES];

	for (size_t sample = 0; sample < profile->samples.count; sample++)
		for (size_t i = 0; i < writer->type_count; i++)
			values[profile->samples.items[sample].stack][i] +=
				profile->cost[writer->types[i].metric][sample];
	for (uint32_t stack = ROOT; stack < profile->stacks.count; stack++)
		if (memcmp(values[stack], nothing, sizeof nothing) != 0)
			put_sample(writer, stack, values[stack]);
	free(values);
}

/* The flags keep pprof from looking for the binary: all is named already. */
static void put_mapping(struct writer *writer, uint32_t index)
{
	const struct module *module = &writer->profile->modules.items[index];
	Pprof__Mapping mapping = PPROF__MAPPING__INIT;

	mapping.id = index + 1;
	mapping.file_text = text(writer, *module->path ? module->path : module->name);
	mapping.build_id_text = text(writer, module->build_id);
	mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlines = true;
	put_item(writer, mappings, &mapping);
}

/* pprof takes the first mapping for the program. */
static void put_mappings(struct writer *writer)
{
	const struct profile *profile = writer->profile;

	for (int executable = 1; executable >= 0; executable--)
		for (uint32_t i = 0; i < profile->modules.count; i++)
			if (profile->modules.items[i].executable == executable)
				put_mapping(writer, i);
}

/* With no system name, pprof shows our name as it is and does not demangle again. */
static void put_function(struct writer *writer, uint32_t index)
{
	const struct centre *centre = &writer->profile->centres.items[index];
	Pprof__Function function = PPROF__FUNCTION__INIT;

	function.id = index + 1;
	function.name_text = text(writer, centre->name);
	function.file_text = text(writer, centre->file);
	function.first_line = centre->line;
	put_item(writer, functions, &function);
}

static void put_location(struct writer *writer, uint32_t index)
{
	const struct frame *frame = &writer->profile->frames.items[index];
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Line line = PPROF__LINE__INIT, *lines = &line;

	line.function_id = frame->centre + 1;
	line.number = export_line(writer->profile, frame);
	location.id = index + 1;
	location.mapping_id = writer->profile->centres.items[frame->centre].module + 1;
	location.n_lines = 1;
	location.lines = &lines;
	put_item(writer, locations, &location);
}

static void put_code(struct writer *writer)
{
	const struct profile *profile = writer->profile;
	bool *centre_used = xcalloc(profile->centres.count, sizeof *centre_used);

	for (uint32_t frame = 0; frame < profile->frames.count; frame++) {
		uint32_t centre = profile->frames.items[frame].centre;

		if (!writer->frame_used[frame])
			continue;
		put_location(writer, frame);
		if (!centre_used[centre])
			put_function(writer, centre);
		centre_used[centre] = true;
	}
	free(centre_used);
}

bool pprof_write(FILE *out, const struct report *report, struct error *)
{
	struct writer writer = { .out = out, .profile = report->profile };

	writer.frame_used = xcalloc(writer.profile->frames.count, sizeof *writer.frame_used);
	deflateInit2(&writer.zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
	text(&writer, ""); /* must be string 0 */
	put_header(&writer);
	put_samples(&writer);
	put_mappings(&writer);
	put_code(&writer);
	vec_each(string, &writer.strings.entries)
		put_item(&writer, strings, (char *)string->bytes);
	compress_packed(&writer, Z_FINISH);
	deflateEnd(&writer.zip);
	interner_free(&writer.strings);
	vec_free(&writer.packed);
	vec_free(&writer.path);
	free(writer.frame_used);
	return true;
}
