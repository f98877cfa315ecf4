/* Four MPI ranks whose work and messages are known. Rank r computes for (r + 1) tenths of a second. */
#include <assert.h>
#include <mpi.h>

#include "chores.h"

enum { RANKS = 4, ROOT = 1, ROOM = 1000 };

static int rank, next, previous, out[RANKS * ROOM], in[RANKS * ROOM];
static const int counts[RANKS] = { 1, 2, 3, 4 }, offsets[RANKS] = { 0, 10, 20, 30 };

CENTRE void uneven(void)
{
	compute(0.1 * (rank + 1));
}

CENTRE void catch_up(void)
{
	MPI_Barrier(MPI_COMM_WORLD);
}

/* Each receive has more room than its message needs. */
CENTRE void blocking(void)
{
	MPI_Status status;
	int count;

	if (rank % 2 == 0) {
		MPI_Send(out, 100, MPI_INT, next, 7, MPI_COMM_WORLD);
		MPI_Ssend(out, 0, MPI_INT, next, 7, MPI_COMM_WORLD);
	} else {
		MPI_Recv(in, ROOM, MPI_INT, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &status);
		MPI_Get_count(&status, MPI_INT, &count);
		assert(count == 100 && status.MPI_SOURCE == previous && in[0] == previous);
		MPI_Recv(in, ROOM, MPI_INT, previous, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	}
	MPI_Sendrecv(out, 5, MPI_DOUBLE, next, 0, in, 50, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */
static void post(MPI_Request requests[2], int count)
{
	MPI_Isend(out, count, MPI_INT, next, 0, MPI_COMM_WORLD, &requests[0]);
	MPI_Irecv(in, ROOM, MPI_INT, previous, 0, MPI_COMM_WORLD, &requests[1]);
}

CENTRE void nonblocking(void)
{
	MPI_Request requests[2];
	MPI_Status statuses[2];
	int done, which[2];

	post(requests, 1);
	MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
	MPI_Wait(&requests[0], statuses);
	post(requests, 2);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
	post(requests, 3);
	for (int i = 0; i < 3; i++)
		MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE);
	post(requests, 4);
	for (done = 0; done != MPI_UNDEFINED;)
		MPI_Waitsome(2, requests, &done, which, statuses);
	post(requests, 5);
	for (done = 0; !done;)
		MPI_Testall(2, requests, &done, statuses);
	assert(statuses[1].MPI_SOURCE == previous);
}

CENTRE void persistent(void)
{
	MPI_Request requests[2];

	MPI_Send_init(out, 25, MPI_INT, next, 0, MPI_COMM_WORLD, &requests[0]);
	MPI_Recv_init(in, ROOM, MPI_INT, previous, 0, MPI_COMM_WORLD, &requests[1]);
	for (int i = 0; i < 3; i++) {
		MPI_Startall(2, requests);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		MPI_Wait(&requests[1], MPI_STATUS_IGNORE); /* it is inactive now */
	}
	MPI_Request_free(&requests[0]);
	MPI_Request_free(&requests[1]);
}

CENTRE void no_messages(void)
{
	MPI_Request request;

	MPI_Send(out, 9, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
	MPI_Recv(in, 9, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Irecv(in, 9, MPI_INT, previous, 99, MPI_COMM_WORLD, &request);
	MPI_Cancel(&request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
	assert(MPI_Send(out, 9, MPI_INT, RANKS, 0, MPI_COMM_WORLD) != MPI_SUCCESS);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

CENTRE void rarer_requests(void)
{
	static char buffer[ROOM];
	MPI_Request send, receive;
	MPI_Message message;

	MPI_Buffer_attach(buffer, sizeof(buffer));
	MPI_Bsend_init(out, 7, MPI_INT, next, 0, MPI_COMM_WORLD, &send);
	MPI_Start(&send);
	MPI_Mprobe(previous, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
	MPI_Imrecv(in, ROOM, MPI_INT, &message, &receive);
	MPI_Wait(&receive, MPI_STATUS_IGNORE);
	MPI_Wait(&send, MPI_STATUS_IGNORE);
	MPI_Request_free(&send);

	MPI_Irecv(in, ROOM, MPI_INT, previous, 0, MPI_COMM_WORLD, &receive);
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Rsend_init(out, 9, MPI_INT, next, 0, MPI_COMM_WORLD, &send);
	MPI_Start(&send);
	MPI_Wait(&receive, MPI_STATUS_IGNORE);
	MPI_Wait(&send, MPI_STATUS_IGNORE);
	MPI_Request_free(&send);
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* Arguments that a rank need not give are invalid. */
CENTRE void collectives(void)
{
	MPI_Datatype at_root = rank == ROOT ? MPI_INT : MPI_DATATYPE_NULL;
	int total;

	MPI_Allreduce(&rank, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	assert(total == 6);
	MPI_Bcast(in, 10, MPI_INT, ROOT, MPI_COMM_WORLD);
	MPI_Reduce(out, in, 20, MPI_INT, MPI_SUM, ROOT, MPI_COMM_WORLD);
	MPI_Gather(out, 3, MPI_INT, in, 3, at_root, ROOT, MPI_COMM_WORLD);
	MPI_Scatterv(out, rank == ROOT ? counts : nullptr, offsets, at_root, in, counts[rank], MPI_INT, ROOT,
		     MPI_COMM_WORLD);
	MPI_Allgatherv(MPI_IN_PLACE, 5, MPI_DATATYPE_NULL, in, counts, offsets, MPI_INT, MPI_COMM_WORLD);
	MPI_Alltoall(out, 2, MPI_INT, in, 2, MPI_INT, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	next = (rank + 1) % RANKS;
	previous = (rank + RANKS - 1) % RANKS;
	out[0] = rank;
	if (argc > 1) {
		rarer_requests();
		return MPI_Finalize();
	}
	uneven();
	catch_up();
	blocking();
	nonblocking();
	persistent();
	no_messages();
	collectives();
	return MPI_Finalize();
}
