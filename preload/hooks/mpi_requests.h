/* The MPI requests that will pass a message later: a status does not tell a receive from a send.
 * `requests` points to the program's handles.
 * Context: ordinary, once mpi_abi() has given a family. */
#ifndef PROF_MPI_REQUESTS_H
#define PROF_MPI_REQUESTS_H

#include "hooks/mpi.h"

enum request_kind { REQUEST_RECEIVE, REQUEST_LASTING_RECEIVE, REQUEST_LASTING_SEND };

void requests_add(const void *requests, enum request_kind kind, uint64_t bytes);
void requests_start(const void *requests, int count, struct messages *sent);
void requests_forget(const void *requests);

/* The requests of one call that may complete them. They are out of the table meanwhile, since another thread may be
 * given a completed one's handle before the call has returned. */
struct batch {
	const void *requests;
	int count;
	struct request **taken; /* null if none of them is ours */
	char *statuses;
};

/* Gives the statuses to pass on: the program's, or room of ours if it wants none. */
void *batch_begin(struct batch *batch, const void *requests, int count, void *statuses, int status_count);
void batch_complete(struct batch *batch, int done, const int *indices, struct messages *received);
void batch_end(struct batch *batch);

#endif
