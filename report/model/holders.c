/* Merges the forest of who holds the heap at exit, and names its roots. */
#include <inttypes.h>

#include "base/alloc.h"
#include "model/load.h"

enum { SHORTEST_TABLE = 16, WIDEST_TABLE_GAP = 8192 };

/* Words of a module's data, each near the last, that lead to blocks of one stack. */
struct stretch {
	uint64_t first, last;
	uint32_t words;
};

static const char *thread_label(const struct merge *merge, uint32_t thread)
{
	if (thread == NONE || merge->threads[thread] == NONE)
		return "?";
	return merge->profile->run.threads.items[merge->threads[thread]].label;
}

static const char *global_label(struct merge *merge, uint64_t frame, uint64_t table)
{
	if (!raw_frame_module(frame))
		return "a global variable";

	struct binary *binary = centres_binary(merge, frame);
	const char *name = binary_variable_name(binary, raw_frame_value(frame));

	if (name)
		return profile_text(merge->profile, name);
	if (table)
		return profile_format(merge->profile, "table at %s+0x%" PRIx64, binary_name(binary),
				      raw_frame_value(table));
	return profile_format(merge->profile, "%s+0x%" PRIx64, binary_name(binary), raw_frame_value(frame));
}

static const char *tls_label(struct merge *merge, const struct raw_holder *holder)
{
	const char *name = nullptr;

	if (raw_frame_module(holder->frame))
		name = binary_tls_name(centres_binary(merge, holder->frame), raw_frame_value(holder->frame));
	return profile_format(merge->profile, "%s of thread %s", name ? name : "thread-local data",
			      thread_label(merge, holder->thread));
}

static const char *mapping_label(struct merge *merge, uint32_t row)
{
	if (row == NONE)
		return "mapped memory";

	struct cursor end = stacks_find(merge, merge->recording.rows.items[row].key.node, RAW_MAPPED);

	return profile_format(merge->profile, "memory mapped by %s", stack_centre(merge->profile, end.stack)->name);
}

static const char *root_label(struct merge *merge, const struct raw_holder *holder, uint64_t table)
{
	switch (holder->root) {
	case RAW_ROOT_GLOBAL:
		return global_label(merge, holder->frame, table);
	case RAW_ROOT_TLS:
		return tls_label(merge, holder);
	case RAW_ROOT_STACK:
		return profile_format(merge->profile, "stack of thread %s", thread_label(merge, holder->thread));
	case RAW_ROOT_MAPPING:
		return mapping_label(merge, holder->row);
	case RAW_ROOT_LOST:
		return "(lost)";
	case RAW_ROOT_ARGUMENTS:
		return "arguments and environment";
	case RAW_ROOT_LOADER:
		return "the dynamic loader";
	case RAW_ROOT_INHERITED:
		return "memory inherited at fork";
	default:
		return "(unknown)";
	}
}

static uint32_t add_holding(struct merge *merge, uint64_t key, struct holding holding)
{
	struct profile *profile = merge->profile;
	uint32_t index = map_intern(&merge->loader->holdings, key, profile->holdings.count);

	if (index == profile->holdings.count)
		vec_push(&profile->holdings, holding);
	return index;
}

static uint32_t merge_root(struct merge *merge, const struct raw_holder *holder, uint64_t table)
{
	uint32_t label = intern_id(&merge->profile->strings, root_label(merge, holder, table));
	struct holding root = {
		.parent = NONE,
		.root = merge->profile->holdings.count,
		.sample = NONE,
		.lost = holder->root == RAW_ROOT_LOST,
		.label = interned_text(&merge->profile->strings, label),
	};

	return add_holding(merge, map_pair(NONE, label), root);
}

static uint32_t merge_blocks(struct merge *merge, const struct raw_holder *holder, uint32_t parent)
{
	struct loader *loader = merge->loader;
	const struct holding above = merge->profile->holdings.items[parent];
	uint32_t sample =
		holder->row == NONE ? samples_built_in(loader, CENTRE_MAIN, RAW_HEAP) : merge->row_samples[holder->row];
	uint32_t index = add_holding(
		merge, map_pair(parent, sample),
		(struct holding){ .parent = parent, .root = above.root, .sample = sample, .lost = above.lost });

	if (sample != NONE) {
		merge->profile->holdings.items[index].bytes += holder->bytes;
		merge->profile->holdings.items[index].blocks += holder->count;
	}
	if (above.lost) {
		samples_add(loader, sample, METRIC_LOST, holder->bytes);
		samples_add(loader, sample, METRIC_LOST_BLOCKS, holder->count);
	}
	return index;
}

/* Without symbols, each word of an array would be a root too small to show. Gives, for each holder, the frame at which
 * its table starts, or 0. A root's first blocks are the record after it. */
static uint64_t *find_tables(const struct recording *recording)
{
	const struct raw_holder *holders = recording->holders.items;
	uint64_t *tables = xcalloc(recording->holders.count, sizeof(*tables));
	VEC(struct stretch) stretches = {};
	struct map latest = {}; /* by stack */

	vec_push(&stretches, (struct stretch){});
	for (size_t i = 0; i + 1 < recording->holders.count; i++) {
		if (holders[i].root != RAW_ROOT_GLOBAL || holders[i + 1].parent != i || holders[i + 1].row == NONE)
			continue;

		uint32_t node = recording->rows.items[holders[i + 1].row].key.node, at = map_intern(&latest, node, 0);

		if (!at || holders[i].frame - stretches.items[at].last > WIDEST_TABLE_GAP) {
			at = (uint32_t)stretches.count;
			map_set(&latest, node, at);
			vec_push(&stretches, (struct stretch){ .first = holders[i].frame });
		}
		stretches.items[at].last = holders[i].frame;
		stretches.items[at].words++;
		tables[i] = at;
	}
	for (size_t i = 0; i < recording->holders.count; i++)
		tables[i] = stretches.items[tables[i]].words >= SHORTEST_TABLE ? stretches.items[tables[i]].first : 0;
	vec_free(&stretches);
	map_free(&latest);
	return tables;
}

void holders_merge(struct merge *merge)
{
	const struct recording *recording = &merge->recording;

	if (!(recording->header.flags & RAW_MARKED)) {
		merge->loader->unmarked +=
			recording->header.flags & RAW_RETAINERS && recording->header.end_kind != RAW_END_EXEC;
		return;
	}

	uint64_t *tables = find_tables(recording);
	uint32_t *holdings = xcalloc(recording->holders.count, sizeof(*holdings));

	for (size_t i = 0; i < recording->holders.count; i++) {
		const struct raw_holder *holder = &recording->holders.items[i];

		holdings[i] = holder->parent == NONE ? merge_root(merge, holder, tables[i])
						     : merge_blocks(merge, holder, holdings[holder->parent]);
	}
	free(holdings);
	free(tables);
}
