/* The JSON of GHC's +RTS -pj. */
#include "formats/formats.h"
#include "formats/ghc_terms.h"
#include "formats/stream.h"

/* speedscope reads a tick as a millisecond, whatever the file says. */
enum { TICK_US = 1000, TICK_NS = TICK_US * 1000 };

static void write_summary(struct stream *stream, const struct profile *profile, const struct ghc_terms *terms)
{
	const struct process *process = run_main_process(&profile->run);
	uint64_t ticks = ghc_ticks(terms->tree->total[terms->time][ROOT], TICK_NS);

	stream_text(stream, "program", process->program);
	stream_open(stream, "arguments", '[');
	for (const char **argument = process->arguments; *argument; argument++)
		stream_text(stream, nullptr, *argument);
	stream_close(stream, ']');
	stream_members(stream, json_pack("{s[] ss si sf si}", "rts_arguments", "end_time", terms->end_time.text,
					 "initial_capabilities", 1, "total_time", ticks * (TICK_US / 1e6),
					 "tick_interval", TICK_US));
	stream_integer(stream, "total_ticks", ticks);
	stream_integer(stream, "total_alloc", terms->tree->total[terms->alloc][ROOT]);
}

static void write_centre(struct stream *stream, const struct profile *profile, uint32_t index)
{
	const struct centre *centre = &profile->centres.items[index];
	char *source = ghc_source(centre);

	stream_value(stream, nullptr,
		     json_pack("{sI ss ss ss sb}", "id", (json_int_t)index + 1, "label", centre->name, "module",
			       centre_module(profile, centre)->name, "src_loc", source, "is_caf",
			       centre->kind == CENTRE_CAF));
	free(source);
}

static void write_tree(struct stream *stream, const struct ghc_terms *terms)
{
	const struct tree *tree = terms->tree;
	struct tick_dealer dealer = { .tick_ns = TICK_NS };

	for (uint32_t node = ROOT; node < tree->count; node++) {
		uint32_t next_depth = node + 1 < tree->count ? tree->nodes[node + 1].depth : 0;

		stream_open(stream, node == ROOT ? "profile" : nullptr, '{');
		stream_integer(stream, "id", tree->nodes[node].centre + 1);
		stream_integer(stream, "entries", tree->own[METRIC_ENTRIES][node]);
		stream_integer(stream, "alloc", tree->own[terms->alloc][node]);
		stream_integer(stream, "ticks", ghc_deal_ticks(&dealer, tree->own[terms->time][node]));
		stream_open(stream, "children", '[');
		for (uint32_t depth = next_depth; depth <= tree->nodes[node].depth; depth++) {
			stream_close(stream, ']');
			stream_close(stream, '}');
		}
	}
}

bool json_write(FILE *out, const struct report *report, struct error *)
{
	const struct profile *profile = report->profile;
	struct ghc_terms terms = ghc_terms(profile);
	struct stream *stream = &(struct stream){ .out = out };

	stream_open(stream, nullptr, '{');
	write_summary(stream, profile, &terms);
	stream_array(stream, "cost_centres", i, profile->centres.count, write_centre(stream, profile, i));
	write_tree(stream, &terms);
	stream_close(stream, '}');
	putc('\n', out);
	tree_destroy(terms.tree);
	return true;
}
