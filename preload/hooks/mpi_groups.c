/* MPI's collective calls. What goes over the wire is the library's affair, so each counts as one message sent, of all
 * that this rank puts in, and one received, of all that it gets out. */
#include "hooks/mpi.h"

struct place {
	int rank, size;
};

/* Runs `count_messages`, which sees `at`, on an intracommunicator. */
#define COLLECTIVE(name, parameters, arguments, count_messages)                                                        \
	MPI_COUNTED(                                                                                                   \
		name, parameters, arguments, struct place at;                                                          \
		if (mpi_place(group, &at.rank, &at.size)) { count_messages; })

#define SENT(count, type) messages_add(&wait->sent, mpi_bytes(count, type))
#define RECEIVED(count, type) messages_add(&wait->received, mpi_bytes(count, type))
#define IN_PLACE(data) ((data) == mpi_abi()->in_place)
#define AT_ROOT(counting) (at.rank == root ? (counting) : (void)0)
#define EACH(count) ((int64_t)(count) * at.size)

static int64_t sum(const int *counts, struct place at)
{
	int64_t total = 0;

	for (int i = 0; i < at.size; i++)
		total += counts[i];
	return total;
}

MPI_COUNTED(Barrier, (handle group), (group), )

COLLECTIVE(Bcast, (void *data, int count, handle type, int root, handle group), (data, count, type, root, group),
	   at.rank == root ? SENT(count, type) : RECEIVED(count, type))

#define REDUCTION void *out, void *in, int count, handle type, handle operation
#define PASS_REDUCTION out, in, count, type, operation

COLLECTIVE(Reduce, (REDUCTION, int root, handle group), (PASS_REDUCTION, root, group),
	   (SENT(count, type), AT_ROOT(RECEIVED(count, type))))
COLLECTIVE(Allreduce, (REDUCTION, handle group), (PASS_REDUCTION, group), (SENT(count, type), RECEIVED(count, type)))
COLLECTIVE(Scan, (REDUCTION, handle group), (PASS_REDUCTION, group), (SENT(count, type), RECEIVED(count, type)))
COLLECTIVE(Exscan, (REDUCTION, handle group), (PASS_REDUCTION, group),
	   (SENT(count, type), at.rank ? RECEIVED(count, type) : (void)0))
COLLECTIVE(Reduce_scatter_block, (REDUCTION, handle group), (PASS_REDUCTION, group),
	   (SENT(EACH(count), type), RECEIVED(count, type)))
COLLECTIVE(Reduce_scatter, (void *out, void *in, const int *counts, handle type, handle operation, handle group),
	   (out, in, counts, type, operation, group), (SENT(sum(counts, at), type), RECEIVED(counts[at.rank], type)))

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define BUFFER(side) void *side, int side##_count, handle side##_type
#define BUFFERS(side) void *side, const int *side##_counts, const int *side##_offsets, handle side##_type
/* NOLINTEND(bugprone-macro-parentheses) */
#define PASS_BUFFER(side) side, side##_count, side##_type
#define PASS_BUFFERS(side) side, side##_counts, side##_offsets, side##_type

/* With MPI_IN_PLACE, that side's count and type mean nothing, and the other side's tell. */
#define SENT_OR(count, in_place_count) (IN_PLACE(out) ? SENT(in_place_count, in_type) : SENT(count, out_type))
#define RECEIVED_OR(in_place_count) (IN_PLACE(in) ? RECEIVED(in_place_count, out_type) : RECEIVED(in_count, in_type))

COLLECTIVE(Gather, (BUFFER(out), BUFFER(in), int root, handle group), (PASS_BUFFER(out), PASS_BUFFER(in), root, group),
	   (SENT_OR(out_count, in_count), AT_ROOT(RECEIVED(EACH(in_count), in_type))))
COLLECTIVE(Gatherv, (BUFFER(out), BUFFERS(in), int root, handle group),
	   (PASS_BUFFER(out), PASS_BUFFERS(in), root, group),
	   (SENT_OR(out_count, in_counts[at.rank]), AT_ROOT(RECEIVED(sum(in_counts, at), in_type))))
COLLECTIVE(Scatter, (BUFFER(out), BUFFER(in), int root, handle group), (PASS_BUFFER(out), PASS_BUFFER(in), root, group),
	   (AT_ROOT(SENT(EACH(out_count), out_type)), RECEIVED_OR(out_count)))
COLLECTIVE(Scatterv, (BUFFERS(out), BUFFER(in), int root, handle group),
	   (PASS_BUFFERS(out), PASS_BUFFER(in), root, group),
	   (AT_ROOT(SENT(sum(out_counts, at), out_type)), RECEIVED_OR(out_counts[at.rank])))
COLLECTIVE(Allgather, (BUFFER(out), BUFFER(in), handle group), (PASS_BUFFER(out), PASS_BUFFER(in), group),
	   (SENT_OR(out_count, in_count), RECEIVED(EACH(in_count), in_type)))
COLLECTIVE(Allgatherv, (BUFFER(out), BUFFERS(in), handle group), (PASS_BUFFER(out), PASS_BUFFERS(in), group),
	   (SENT_OR(out_count, in_counts[at.rank]), RECEIVED(sum(in_counts, at), in_type)))
COLLECTIVE(Alltoall, (BUFFER(out), BUFFER(in), handle group), (PASS_BUFFER(out), PASS_BUFFER(in), group),
	   (SENT_OR(EACH(out_count), EACH(in_count)), RECEIVED(EACH(in_count), in_type)))
COLLECTIVE(Alltoallv, (BUFFERS(out), BUFFERS(in), handle group), (PASS_BUFFERS(out), PASS_BUFFERS(in), group),
	   (SENT_OR(sum(out_counts, at), sum(in_counts, at)), RECEIVED(sum(in_counts, at), in_type)))
