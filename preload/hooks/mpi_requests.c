#include "hooks/mpi_requests.h"

#include <string.h>

enum { BUCKET_BITS = 12 };

struct request {
	struct request *next;
	handle name;
	enum request_kind kind;
	bool receiving;
	uint64_t bytes;
};

static struct lock lock;
static struct request **buckets;

/* From the program's allocator, but past our hooks. */
static void *take_memory(size_t size)
{
	void *memory = NEXT(malloc)(size);

	if (!memory && *guest_state == GUEST_RECORDING)
		arena_count_loss(RAW_LOSS_WAITS);
	return memory ? memset(memory, 0, size) : nullptr;
}

static handle handle_at(const void *requests, int index)
{
	return mpi_abi()->handle_size == sizeof(handle) ? ((const handle *)requests)[index]
							: ((const uint32_t *)requests)[index];
}

static struct request **bucket_of(handle name)
{
	return &buckets[name * GOLDEN_RATIO >> (64 - BUCKET_BITS)];
}

static struct request *take_out(handle name)
{
	if (!LOAD(buckets) || !lock_take(&lock))
		return nullptr;

	struct request **link = bucket_of(name);

	while (*link && (*link)->name != name)
		link = &(*link)->next;

	struct request *request = *link;

	if (request)
		*link = request->next;
	lock_release(&lock);
	return request;
}

static void put_in(struct request *request)
{
	if (!lock_take(&lock)) {
		allocator.free(request);
		return;
	}
	if (!buckets)
		PUBLISH(buckets, sys_map(sizeof(void *) << BUCKET_BITS));
	if (buckets) {
		request->next = *bucket_of(request->name);
		*bucket_of(request->name) = request;
	}
	lock_release(&lock);
}

void requests_add(const void *requests, enum request_kind kind, uint64_t bytes)
{
	handle name = handle_at(requests, 0);
	struct request *request = take_out(name) ?: take_memory(sizeof(*request));

	if (!request)
		return;
	*request = (struct request){ .name = name, .kind = kind, .receiving = kind == REQUEST_RECEIVE, .bytes = bytes };
	put_in(request);
}

void requests_start(const void *requests, int count, struct messages *sent)
{
	for (int i = 0; i < count; i++) {
		struct request *request = take_out(handle_at(requests, i));

		if (!request)
			continue;
		request->receiving = request->kind != REQUEST_LASTING_SEND;
		if (!request->receiving)
			messages_add(sent, request->bytes);
		put_in(request);
	}
}

void requests_forget(const void *requests)
{
	if (requests)
		allocator.free(take_out(handle_at(requests, 0)));
}

void *batch_begin(struct batch *batch, const void *requests, int count, void *statuses, int status_count)
{
	bool wants_none = statuses == mpi_abi()->no_status;
	size_t spare = wants_none ? (size_t)status_count * mpi_abi()->status_size : 0;

	*batch = (struct batch){ .requests = requests, .count = count, .statuses = statuses };
	for (int i = 0; requests && i < count; i++) {
		struct request *request = take_out(handle_at(requests, i));

		if (request && !batch->taken)
			batch->taken = take_memory((size_t)count * sizeof(void *) + spare);
		if (batch->taken)
			batch->taken[i] = request;
		else
			allocator.free(request);
	}
	if (batch->taken && wants_none)
		batch->statuses = (char *)(batch->taken + count);
	return batch->statuses;
}

/* MPI_UNDEFINED, as a number or an index, is negative. */
void batch_complete(struct batch *batch, int done, const int *indices, struct messages *received)
{
	for (int i = 0; batch->taken && i < done; i++) {
		int index = indices ? indices[i] : i;
		struct request *request = index >= 0 ? batch->taken[index] : nullptr;

		if (!request || !request->receiving)
			continue;
		request->receiving = false;
		mpi_abi()->count_status(received, batch->statuses + (size_t)i * mpi_abi()->status_size);
	}
}

/* MPI overwrites the handle of a request that it has freed. */
void batch_end(struct batch *batch)
{
	for (int i = 0; batch->taken && i < batch->count; i++) {
		if (batch->taken[i] && batch->taken[i]->name == handle_at(batch->requests, i))
			put_in(batch->taken[i]);
		else
			allocator.free(batch->taken[i]);
	}
	allocator.free(batch->taken);
}
