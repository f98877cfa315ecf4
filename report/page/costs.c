/* The page's data for the summary, the flame graph and the table. */
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "model/flat.h"
#include "page/data.h"

/* One profile is written as a comparison with nothing: only the `after` parts are filled. */
struct writer {
	struct stream *stream;
	const struct profile *profile;
	const struct comparison *comparison;
	const struct centre_change *rows;
	size_t row_count;
	struct tree_pair trees;
};

static uint32_t metrics_with_cost(const struct profile *profile)
{
	uint32_t metrics = METRIC_BIT(profile->query.metric);

	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++)
		if (profile->total[metric])
			metrics |= METRIC_BIT(metric);
	return metrics;
}

static struct centre_change *rows_of_one(const struct profile *profile)
{
	struct centre_change *rows = xcalloc(profile->centres.count, sizeof *rows);
	struct flat *flat = flat_build(profile, FLAT_CENTRES, FLAT_EVERY_METRIC);

	for (size_t i = 0; i < profile->centres.count; i++) {
		rows[i].centre = &profile->centres.items[i];
		rows[i].module = centre_module(profile, rows[i].centre)->name;
	}
	vec_each(row, &flat->rows) {
		for (enum metric metric = 0; metric < METRIC_CHOICES; metric++) {
			rows[row->centre].own[metric].after = row->own[metric];
			rows[row->centre].inherited[metric].after = row->inherited[metric];
		}
	}
	flat_destroy(flat);
	return rows;
}

static void write_source(struct stream *stream, const struct centre *centre)
{
	char *source = source_label(centre->file, centre->line);

	stream_text(stream, nullptr, source ? source : "");
	free(source);
}

static void write_centres(const struct writer *writer)
{
	struct stream *stream = writer->stream;
	const struct centre_change *rows = writer->rows;

	stream_open(stream, "centres", '{');
	stream_texts(stream, "name", i, writer->row_count, rows[i].centre->name);
	stream_texts(stream, "module", i, writer->row_count, rows[i].module);
	stream_array(stream, "source", i, writer->row_count, write_source(stream, rows[i].centre));
	stream_close(stream, '}');
}

static void write_tree(struct stream *stream, const struct tree *tree)
{
	stream_open(stream, "tree", '{');
	stream_integers(stream, "rise", i, tree->count, i ? tree->nodes[i - 1].depth + 1 - tree->nodes[i].depth : 0);
	stream_integers(stream, "centre", i, tree->count, tree->nodes[i].centre);
	stream_close(stream, '}');
}

/* Most nodes and centres have no cost of their own, so a column lists the others: a step in index, then a value. */
#define write_sparse(stream, key, index, count, value)                                                                 \
	do {                                                                                                           \
		stream_open(stream, key, '[');                                                                         \
		for (size_t(index) = 0, last = 0; (index) < (count); (index)++) {                                      \
			uint64_t item = (value);                                                                       \
			if (!item)                                                                                     \
				continue;                                                                              \
			stream_integer(stream, nullptr, (index) - last);                                               \
			stream_integer(stream, nullptr, item);                                                         \
			last = (index);                                                                                \
		}                                                                                                      \
		stream_close(stream, ']');                                                                             \
	} while (0)

static const uint64_t *node_costs(const struct tree *tree, enum metric metric, bool at_sites)
{
	return at_sites ? tree->at_site[metric] : tree->own[metric];
}

static void write_node_costs(const struct writer *writer, enum metric metric, bool at_sites)
{
	struct stream *stream = writer->stream;
	const struct tree_pair *trees = &writer->trees;
	const double *noise_squared = at_sites ? trees->site_noise_squared[metric] : trees->noise_squared[metric];
	size_t count = trees->after->count;

	stream_open(stream, at_sites ? "sites" : "nodes", '{');
	write_sparse(stream, "after", i, count, node_costs(trees->after, metric, at_sites)[i]);
	if (trees->before)
		write_sparse(stream, "before", i, count, node_costs(trees->before, metric, at_sites)[i]);
	if (noise_squared)
		write_sparse(stream, "noise", i, count, llround(sqrt(noise_squared[i])));
	stream_close(stream, '}');
}

static bool has_folded_cost(const struct tree *tree, enum metric metric)
{
	return tree && memcmp(tree->own[metric], tree->at_site[metric], tree->count * sizeof(uint64_t)) != 0;
}

static const struct change *row_change(const struct writer *writer, size_t row, enum metric metric, bool own)
{
	return own ? &writer->rows[row].own[metric] : &writer->rows[row].inherited[metric];
}

static void write_centre_costs(const struct writer *writer, enum metric metric, bool own)
{
	struct stream *stream = writer->stream;

	stream_open(stream, own ? "own" : "inherited", '{');
	write_sparse(stream, "after", i, writer->row_count, row_change(writer, i, metric, own)->after);
	write_sparse(stream, "before", i, writer->row_count, row_change(writer, i, metric, own)->before);
	write_sparse(stream, "noise", i, writer->row_count, row_change(writer, i, metric, own)->noise);
	stream_close(stream, '}');
}

static void write_metric(const struct writer *writer, enum metric metric)
{
	static const char *const units[] = { [UNIT_NS] = "ns", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count" };
	struct stream *stream = writer->stream;
	const struct profile *profile = writer->profile;
	struct change total = writer->comparison ? writer->comparison->total[metric]
						 : (struct change){ .after = profile->total[metric] };

	stream_open(stream, nullptr, '{');
	stream_word(stream, "name", metric_specs[metric].name);
	stream_word(stream, "unit", units[metric_specs[metric].unit]);
	stream_value(stream, "roughTotal", json_boolean(profile_estimates_total(profile, metric)));
	stream_integer(stream, "errorOfTenth", profile_typical_error(profile, metric, 0.1));
	stream_integer(stream, "leftOut", profile->left_out[metric]);
	stream_value(stream, "total",
		     json_pack("{sI sI sI}", "after", (json_int_t)total.after, "before", (json_int_t)total.before,
			       "noise", (json_int_t)total.noise));
	write_node_costs(writer, metric, false);
	if (has_folded_cost(writer->trees.after, metric) || has_folded_cost(writer->trees.before, metric))
		write_node_costs(writer, metric, true);
	write_centre_costs(writer, metric, true);
	write_centre_costs(writer, metric, false);
	stream_close(stream, '}');
}

static void write_all(const struct writer *writer, uint32_t metrics)
{
	write_centres(writer);
	write_tree(writer->stream, writer->trees.after);
	stream_word(writer->stream, "metric", metric_specs[writer->profile->query.metric].name);
	stream_open(writer->stream, "metrics", '[');
	for (enum metric metric = 0; metric < METRIC_CHOICES; metric++)
		if (metrics & METRIC_BIT(metric))
			write_metric(writer, metric);
	stream_close(writer->stream, ']');
}

void page_write_costs(struct stream *stream, const struct profile *profile, const struct comparison *comparison)
{
	struct writer writer = { .stream = stream, .profile = profile, .comparison = comparison };
	uint32_t metrics = metrics_with_cost(profile);
	struct centre_change *own_rows = nullptr;

	if (comparison) {
		metrics |= metrics_with_cost(comparison->before);
		writer.rows = comparison->rows.items;
		writer.row_count = comparison->rows.count;
		writer.trees = comparison_trees(comparison, metrics);
	} else {
		writer.rows = own_rows = rows_of_one(profile);
		writer.row_count = profile->centres.count;
		writer.trees.after = tree_build(
			profile,
			&(struct tree_options){ .shape = TREE_STACKS, .metrics = metrics, .with_sites = true });
	}
	write_all(&writer, metrics);
	free(own_rows);
	tree_destroy(writer.trees.after);
	tree_destroy(writer.trees.before);
}
