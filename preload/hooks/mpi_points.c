/* MPI's point-to-point calls. A send counts when it starts, and a receive when it completes, with the size that came.
 */
#include "hooks/mpi_requests.h"

static void count_send(struct wait *wait, int count, handle type, int peer)
{
	if (peer != mpi_abi()->no_process)
		messages_add(&wait->sent, mpi_bytes(count, type));
}

#define MESSAGE void *data, int count, handle type, int peer, int tag, handle group
#define PASS data, count, type, peer, tag, group

#define SEND(name) MPI_COUNTED(name, (MESSAGE), (PASS), count_send(wait, count, type, peer))
#define START_SEND(name)                                                                                               \
	MPI_COUNTED(name, (MESSAGE, void *request), (PASS, request), count_send(wait, count, type, peer))

SEND(Send)
SEND(Ssend)
SEND(Bsend)
SEND(Rsend)
START_SEND(Isend)
START_SEND(Issend)
START_SEND(Ibsend)
START_SEND(Irsend)

/* `status` is the last parameter. */
#define RECEIVE(name, parameters, arguments, count_sent)                                                               \
	MPI_HOOK(name, parameters, arguments)                                                                          \
	{                                                                                                              \
		uint64_t spare[MPI_LARGEST_STATUS / sizeof(uint64_t)] = {};                                            \
		status = status == mpi_abi()->no_status ? spare : status;                                              \
		int result = real arguments;                                                                           \
		if (result == MPI_OK) {                                                                                \
			mpi_abi()->count_status(&wait->received, status);                                              \
			count_sent;                                                                                    \
		}                                                                                                      \
		return result;                                                                                         \
	}

RECEIVE(Recv, (MESSAGE, void *status), (PASS, status), )
RECEIVE(Mrecv, (void *data, int count, handle type, void *message, void *status),
	(data, count, type, message, status), )
RECEIVE(Sendrecv, (void *out, int out_count, handle out_type, int to, int out_tag, MESSAGE, void *status),
	(out, out_count, out_type, to, out_tag, PASS, status), count_send(wait, out_count, out_type, to))
RECEIVE(Sendrecv_replace,
	(void *data, int count, handle type, int to, int out_tag, int from, int tag, handle group, void *status),
	(data, count, type, to, out_tag, from, tag, group, status), count_send(wait, count, type, to))

MPI_COUNTED(Probe, (int peer, int tag, handle group, void *status), (peer, tag, group, status), )
MPI_COUNTED(Mprobe, (int peer, int tag, handle group, void *message, void *status),
	    (peer, tag, group, message, status), )

/* Requests for no process may all have one handle. */
#define REQUEST(name, kind, bytes)                                                                                     \
	MPI_COUNTED(name, (MESSAGE, void *request), (PASS, request),                                                   \
		    if (peer != mpi_abi()->no_process) requests_add(request, kind, bytes))

REQUEST(Irecv, REQUEST_RECEIVE, 0)
REQUEST(Recv_init, REQUEST_LASTING_RECEIVE, 0)
REQUEST(Send_init, REQUEST_LASTING_SEND, mpi_bytes(count, type))
REQUEST(Ssend_init, REQUEST_LASTING_SEND, mpi_bytes(count, type))
REQUEST(Bsend_init, REQUEST_LASTING_SEND, mpi_bytes(count, type))
REQUEST(Rsend_init, REQUEST_LASTING_SEND, mpi_bytes(count, type))

MPI_COUNTED(Imrecv, (void *data, int count, handle type, void *message, void *request),
	    (data, count, type, message, request), requests_add(request, REQUEST_RECEIVE, 0))

MPI_COUNTED(Start, (void *request), (request), requests_start(request, 1, &wait->sent))
MPI_COUNTED(Startall, (int count, void *requests), (count, requests), requests_start(requests, count, &wait->sent))

MPI_HOOK(Request_free, (void *request), (request))
{
	requests_forget(request);
	return real(request);
}

/* The call completes `done` of the `count` requests: those at `indices`, or the first ones if that is null. */
#define COMPLETE(name, parameters, arguments, count, status_count, done, indices)                                      \
	MPI_HOOK(name, parameters, arguments)                                                                          \
	{                                                                                                              \
		struct batch batch;                                                                                    \
		statuses = batch_begin(&batch, requests, count, statuses, status_count);                               \
		int result = real arguments;                                                                           \
		if (result == MPI_OK)                                                                                  \
			batch_complete(&batch, done, indices, &wait->received);                                        \
		batch_end(&batch);                                                                                     \
		return result;                                                                                         \
	}

COMPLETE(Wait, (void *requests, void *statuses), (requests, statuses), 1, 1, 1, nullptr)
COMPLETE(Test, (void *requests, int *flag, void *statuses), (requests, flag, statuses), 1, 1, !!*flag, nullptr)
COMPLETE(Waitall, (int count, void *requests, void *statuses), (count, requests, statuses), count, count, count,
	 nullptr)
COMPLETE(Testall, (int count, void *requests, int *flag, void *statuses), (count, requests, flag, statuses), count,
	 count, *flag ? count : 0, nullptr)
COMPLETE(Waitany, (int count, void *requests, int *index, void *statuses), (count, requests, index, statuses), count, 1,
	 1, index)
COMPLETE(Testany, (int count, void *requests, int *index, int *flag, void *statuses),
	 (count, requests, index, flag, statuses), count, 1, !!*flag, index)
COMPLETE(Waitsome, (int count, void *requests, int *done, int *indices, void *statuses),
	 (count, requests, done, indices, statuses), count, count, *done, indices)
COMPLETE(Testsome, (int count, void *requests, int *done, int *indices, void *statuses),
	 (count, requests, done, indices, statuses), count, count, *done, indices)
