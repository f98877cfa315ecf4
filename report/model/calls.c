/* Waits, messages and entries into regions, none of which is sampled. */
#include <string.h>

#include "base/alloc.h"
#include "model/load.h"

static const char *const wait_kinds[] = {
	[RAW_WAIT_MUTEX] = "mutex",	    [RAW_WAIT_RWLOCK] = "rwlock", [RAW_WAIT_CONDITION] = "condition",
	[RAW_WAIT_SEMAPHORE] = "semaphore", [RAW_WAIT_JOIN] = "join",	  [RAW_WAIT_SLEEP] = "sleep",
	[RAW_WAIT_POLL] = "poll",	    [RAW_WAIT_READ] = "read",	  [RAW_WAIT_WRITE] = "write",
	[RAW_WAIT_CHILD] = "child",	    [RAW_WAIT_MPI] = "MPI",	  [RAW_WAIT_FUTEX] = "futex",
};

static struct call *find_call(struct merge *merge, const struct raw_key *key)
{
	struct run *run = &merge->profile->run;
	const char *name = profile_text(merge->profile, recording_text(&merge->recording, key->detail));
	uint32_t index = map_intern(&merge->loader->calls, (uintptr_t)name, run->calls.count);

	if (index == run->calls.count)
		vec_push(&run->calls,
			 (struct call){ .name = name,
					.kind = key->kind < COUNT_OF(wait_kinds) ? wait_kinds[key->kind] : "other" });
	return &run->calls.items[index];
}

static void add_messages(struct messages *messages, const struct raw_row *row)
{
	messages_add(messages, (struct messages){ row->count, row->amount, row->largest, row->transfer_ns });
}

static void add_wait(struct merge *merge, const struct raw_row *row)
{
	struct call *call = find_call(merge, &row->key);

	call->waits += row->count;
	call->wait_ns += row->amount;
	if (row->key.thread != NONE && merge->threads[row->key.thread] != NONE)
		merge->profile->run.threads.items[merge->threads[row->key.thread]].wait_ns += row->amount;
}

static void charge(struct loader *loader, uint32_t sample, const struct raw_row *row, enum metric amount,
		   enum metric count)
{
	samples_add(loader, sample, amount, row->amount);
	samples_add(loader, sample, count, row->count);
}

/* A wait that has not ended counts up to the process's end, or up to now. */
static struct raw_row with_open_wait(const struct merge *merge, struct raw_row row)
{
	bool paused = merge->recording.header.control.switches == (RAW_TICKS_OFF | RAW_CENSUS_OFF);
	uint64_t open_ns = less(merge->source->end_ns - merge->source->start_ns, row.waiting_since_ns);

	if (row.key.measure == RAW_WAIT && row.waiting_since_ns && open_ns && !paused) {
		row.amount += open_ns;
		row.count++;
	}
	return row;
}

void calls_merge(struct merge *merge)
{
	for (size_t i = 0; i < merge->recording.rows.count; i++) {
		const struct raw_row whole_row = with_open_wait(merge, merge->recording.rows.items[i]),
				     *row = &whole_row;
		uint32_t sample = merge->row_samples[i];

		if (!row->count)
			continue;
		switch (row->key.measure) {
		case RAW_ENTRIES:
			samples_add(merge->loader, sample, METRIC_ENTRIES, row->count);
			break;
		case RAW_WAIT:
			charge(merge->loader, sample, row, METRIC_WAIT, METRIC_WAIT_CALLS);
			add_wait(merge, row);
			break;
		case RAW_SENT:
			charge(merge->loader, sample, row, METRIC_SENT, METRIC_SENT_MESSAGES);
			add_messages(&find_call(merge, &row->key)->sent, row);
			break;
		case RAW_RECEIVED:
			charge(merge->loader, sample, row, METRIC_RECEIVED, METRIC_RECEIVED_MESSAGES);
			add_messages(&find_call(merge, &row->key)->received, row);
			break;
		default:
			break;
		}
	}
}

static uint64_t call_time(const struct call *call)
{
	return larger(call->wait_ns, larger(call->sent.time_ns, call->received.time_ns));
}

static int compare_calls(const void *a, const void *b)
{
	int order = COMPARE(call_time(b), call_time(a));

	return order ? order : strcmp(((const struct call *)a)->name, ((const struct call *)b)->name);
}

void calls_finish(struct loader *loader)
{
	vec_sort(&loader->profile->run.calls, compare_calls);
}
