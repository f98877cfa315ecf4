#include "read/recording.h"

#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"

struct reader {
	struct recording *recording;
	struct chunks chunks;
	size_t faults;
};

#define read_kind(chunks, kind, vec)                                                                                   \
	((vec)->items = chunks_read(chunks, kind, vec_item_size(vec), &(vec)->count), (vec)->capacity = (vec)->count)

/* See Note [Reading a live file]. History follows rows, so that it has what they saved; in a live file it may
 * therefore name rows that we have not seen. */
static void read_records(struct recording *recording, struct chunks *chunks)
{
	read_kind(chunks, RAW_CENSUS, &recording->censuses);
	read_kind(chunks, RAW_MARK, &recording->marks);
	read_kind(chunks, RAW_HOLDER, &recording->holders);
	read_kind(chunks, RAW_TICK, &recording->ticks);
	read_kind(chunks, RAW_ROW, &recording->rows);
	read_kind(chunks, RAW_HISTORY, &recording->history);
	read_kind(chunks, RAW_THREAD, &recording->threads);
	recording->nodes.count = 1;
	read_kind(chunks, RAW_NODE, &recording->nodes);
	read_kind(chunks, RAW_MODULE, &recording->modules);
	recording->strings.items = chunks_read_strings(chunks, &recording->arena, &recording->strings.count);
}

static uint32_t resolve(struct reader *reader, enum raw_chunk_kind kind, uint64_t ref)
{
	uint32_t index = ref ? chunks_index(&reader->chunks, kind, ref) : NONE;

	reader->faults += ref && index == NONE;
	return index == NONE && kind == RAW_NODE ? 0 : index;
}

static void link_nodes(struct reader *reader)
{
	vec_each(node, &reader->recording->nodes) {
		node->parent = resolve(reader, RAW_NODE, node->parent);
		if (raw_frame_tag(node->frame) == RAW_TAG_REGION)
			node->frame =
				raw_frame(RAW_TAG_REGION, 0, resolve(reader, RAW_STRING, raw_frame_value(node->frame)));
	}
}

static void break_cycles(struct reader *reader)
{
	struct raw_node *nodes = reader->recording->nodes.items;
	uint32_t *reached_from = xcalloc(reader->recording->nodes.count, sizeof(*reached_from));

	for (uint32_t start = 1; start < reader->recording->nodes.count; start++) {
		uint32_t at = start;

		for (; at && !reached_from[at]; at = nodes[at].parent)
			reached_from[at] = start;
		if (reached_from[at] == start) {
			nodes[at].parent = 0;
			reader->faults++;
		}
	}
	free(reached_from);
}

static bool row_is_sound(const struct raw_row *row)
{
	if (!is_counter(row->amount | row->count))
		return false;
	if (row->key.measure != RAW_HEAP && row->key.measure != RAW_MAPPED)
		return true;
	return is_level(row->live) && is_level(row->at_peak) && isfinite(row->variance) && row->variance >= 0 &&
	       is_counter(row->died | row->temporary_bytes | row->temporary_count);
}

static void link_rows(struct reader *reader)
{
	vec_each(row, &reader->recording->rows) {
		struct raw_key *key = &row->key;

		if (key->measure > RAW_RECEIVED) {
			*key = (struct raw_key){ .thread = NONE, .detail = NONE, .measure = key->measure };
			continue;
		}
		if (!row_is_sound(row)) {
			*row = (struct raw_row){ .key = *key };
			reader->faults++;
		}
		key->node = resolve(reader, RAW_NODE, key->node);
		key->thread = resolve(reader, RAW_THREAD, key->thread);
		key->detail = resolve(reader, key->measure < RAW_WAIT ? RAW_NODE : RAW_STRING, key->detail);
	}
}

static void link_history(struct reader *reader)
{
	struct recording *recording = reader->recording;
	size_t kept = 0;

	vec_each(record, &recording->history) {
		record->row = resolve(reader, RAW_ROW, record->row);
		reader->faults += !is_level(record->live);
		if (record->row != NONE && is_level(record->live))
			recording->history.items[kept++] = *record;
	}
	recording->history.count = kept;
}

static void link_ticks(struct reader *reader)
{
	struct recording *recording = reader->recording;
	size_t kept = 0;

	vec_each(tick, &recording->ticks) {
		tick->row = resolve(reader, RAW_ROW, tick->row);
		if (tick->row != NONE)
			recording->ticks.items[kept++] = *tick;
	}
	recording->ticks.count = kept;
}

static void link_holders(struct reader *reader)
{
	vec_each(holder, &reader->recording->holders) {
		holder->parent = resolve(reader, RAW_HOLDER, holder->parent);
		holder->row = resolve(reader, RAW_ROW, holder->row);
		holder->thread = resolve(reader, RAW_THREAD, holder->thread);
		if (!is_counter(holder->bytes | holder->count)) {
			holder->bytes = holder->count = 0;
			reader->faults++;
		}
		if (holder->parent != NONE && holder->parent >= holder - reader->recording->holders.items) {
			holder->parent = NONE;
			reader->faults++;
		}
	}
}

static void link_names(struct reader *reader)
{
	struct recording *recording = reader->recording;

	recording->header.command = resolve(reader, RAW_STRING, recording->header.command);
	recording->header.directory = resolve(reader, RAW_STRING, recording->header.directory);
	vec_each(module, &recording->modules) {
		module->path = resolve(reader, RAW_STRING, module->path);
		module->image = resolve(reader, RAW_STRING, module->image);
		if (module->build_id_size > sizeof(module->build_id))
			module->build_id_size = sizeof(module->build_id);
	}
	vec_each(thread, &recording->threads) {
		if (!is_counter(thread->cpu_ns | thread->paused_ns | thread->overhead_ns | thread->bytes |
				thread->allocations | thread->start_ns | thread->end_ns)) {
			*thread = (struct raw_thread){ .name = "?", .threads = 1 };
			reader->faults++;
		}
		thread->node = resolve(reader, RAW_NODE, thread->node);
		thread->name[sizeof(thread->name) - 1] = '\0';
	}
}

static int compare_censuses(const void *left, const void *right)
{
	const struct raw_census *a = left, *b = right;

	return COMPARE(a->number, b->number);
}

static void order_censuses(struct reader *reader)
{
	struct recording *recording = reader->recording;
	uint64_t time_ns = 0;

	vec_sort(&recording->censuses, compare_censuses);
	vec_each(census, &recording->censuses) {
		if (!usage_is_sound(&census->usage) ||
		    !is_counter(census->heap | census->heap_usable | census->mapped | census->rss)) {
			*census = (struct raw_census){ .number = census->number };
			reader->faults++;
		}
		if (census->usage.time_ns > time_ns)
			time_ns = census->usage.time_ns;
		census->usage.time_ns = time_ns;
	}
}

/* An idle process leaves marks in the mail until it next runs. */
static void collect_marks(struct recording *recording)
{
	const struct raw_control *control = &recording->header.control;
	uint32_t waiting = control->mail_sent - control->mail_taken;

	for (uint32_t i = waiting < RAW_MAIL_SLOTS ? waiting : RAW_MAIL_SLOTS; i > 0; i--)
		vec_push(&recording->marks, control->mail[(control->mail_sent - i) % RAW_MAIL_SLOTS]);
	vec_each(mark, &recording->marks)
		mark->label[sizeof(mark->label) - 1] = '\0';
}

static void describe_damage(const struct reader *reader, const char *path)
{
	struct error *damage = &reader->recording->damage;

	if (reader->chunks.cut_at)
		error_set(damage,
			  "%s: the file is cut short at byte %" PRIu64 " of %" PRIu64
			  "; only what comes before is shown",
			  path, reader->chunks.cut_at, reader->recording->header.end);
	else if (reader->chunks.damaged_at)
		error_set(damage, "%s: the file is damaged at byte %" PRIu64 "; only what comes before is shown", path,
			  reader->chunks.damaged_at);
	else if (reader->faults && !reader->recording->running)
		error_set(damage,
			  "%s: the file is damaged in %zu of its records; their costs are missing or go to MAIN", path,
			  reader->faults);
}

bool recording_read(struct recording *recording, const char *path, struct error *err)
{
	struct reader reader = { .recording = recording };
	struct input in;

	if (!input_open(&in, path, err))
		return false;
	*recording = (struct recording){ .header = in.header, .running = in.running };
	chunks_open(&reader.chunks, &in);
	read_records(recording, &reader.chunks);

	link_names(&reader);
	link_nodes(&reader);
	break_cycles(&reader);
	link_rows(&reader);
	link_history(&reader);
	link_ticks(&reader);
	link_holders(&reader);
	order_censuses(&reader);
	collect_marks(recording);
	describe_damage(&reader, path);

	chunks_close(&reader.chunks);
	input_close(&in);
	return true;
}

void recording_free(struct recording *recording)
{
	vec_free(&recording->strings);
	vec_free(&recording->modules);
	vec_free(&recording->threads);
	vec_free(&recording->nodes);
	vec_free(&recording->rows);
	vec_free(&recording->history);
	vec_free(&recording->ticks);
	vec_free(&recording->censuses);
	vec_free(&recording->marks);
	vec_free(&recording->holders);
	arena_free(&recording->arena);
}
