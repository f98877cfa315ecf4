/* speedscope's own format. Its evented profiles follow the tree, so deep stacks are not repeated for each leaf. */
#include "formats/export.h"
#include "formats/formats.h"
#include "formats/stream.h"
#include "model/tree.h"

static const char *const unit_names[] = { [UNIT_NS] = "nanoseconds", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "none" };

static void write_frame(struct stream *stream, const struct profile *profile, const struct centre *centre)
{
	stream_open(stream, nullptr, '{');
	stream_text(stream, "name", centre->name);
	stream_text(stream, "file", centre->file ? centre->file : centre_module(profile, centre)->name);
	if (centre->line)
		stream_integer(stream, "line", centre->line);
	stream_close(stream, '}');
}

static void write_event(struct stream *stream, const char *type, uint32_t centre, uint64_t at)
{
	stream_open(stream, nullptr, '{');
	stream_word(stream, "type", type);
	stream_integer(stream, "frame", centre);
	stream_integer(stream, "at", at);
	stream_close(stream, '}');
}

static void write_events(struct stream *stream, const struct tree *tree, enum metric metric)
{
	uint32_t open = NONE;
	uint64_t at = 0;

	stream_open(stream, "events", '[');
	for (uint32_t node = ROOT; node < tree->count; node++) {
		if (!tree->total[metric][node])
			continue;
		for (; open != tree->nodes[node].parent; open = tree->nodes[open].parent)
			write_event(stream, "C", tree->nodes[open].centre, at);
		write_event(stream, "O", tree->nodes[node].centre, at);
		at += tree->own[metric][node];
		open = node;
	}
	for (; open != NONE; open = tree->nodes[open].parent)
		write_event(stream, "C", tree->nodes[open].centre, at);
	stream_close(stream, ']');
}

static void write_profile(struct stream *stream, const struct tree *tree, enum metric metric)
{
	const struct metric_spec *spec = &metric_specs[metric];

	stream_open(stream, nullptr, '{');
	stream_members(stream, json_pack("{ss ss ss si sI}", "type", "evented", "name", spec->name, "unit",
					 unit_names[spec->unit], "startValue", 0, "endValue",
					 (json_int_t)tree->total[metric][ROOT]));
	write_events(stream, tree, metric);
	stream_close(stream, '}');
}

bool speedscope_write(FILE *out, const struct report *report, struct error *)
{
	const struct profile *profile = report->profile;
	struct export_metrics metrics = export_metrics(profile);
	struct tree *tree =
		tree_build(profile, &(struct tree_options){ .shape = TREE_STACKS, .metrics = metrics.bits });
	struct stream *stream = &(struct stream){ .out = out };

	stream_open(stream, nullptr, '{');
	stream_members(stream,
		       json_pack("{ss ss ss}", "$schema", "https://www.speedscope.app/file-format-schema.json", "name",
				 run_main_process(&profile->run)->command, "exporter", "libprof@" PROF_VERSION));
	stream_open(stream, "shared", '{');
	stream_array(stream, "frames", i, profile->centres.count,
		     write_frame(stream, profile, &profile->centres.items[i]));
	stream_close(stream, '}');
	stream_array(stream, "profiles", i, metrics.count, write_profile(stream, tree, metrics.items[i]));
	stream_close(stream, '}');
	putc('\n', out);
	tree_destroy(tree);
	return true;
}
