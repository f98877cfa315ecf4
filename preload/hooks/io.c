/* Waits to read and write, and the messages that pass through sockets and pipes. */
#include "hooks/io.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* A file is told by the cheaper call, which unlike fstat never goes to a file server. */
enum descriptor io_kind_of(int fd)
{
	struct stat status;

	status.st_mode = 0;
	if (sys(lseek, fd, 0, SEEK_CUR) != -ESPIPE || sys(fstat, fd, &status) < 0)
		return DESCRIPTOR_FILE;
	return S_ISSOCK(status.st_mode) || S_ISFIFO(status.st_mode) ? DESCRIPTOR_OF_MESSAGES : DESCRIPTOR_STREAM;
}

static void count_if_message(struct messages *messages, int fd, ssize_t result)
{
	if (result > 0 && io_kind_of(fd) == DESCRIPTOR_OF_MESSAGES)
		messages_add(messages, (uint64_t)result);
}

/* What is only peeked at will be received again. */
static void count_on_socket(struct messages *messages, int flags, ssize_t result)
{
	if (result > 0 && !(flags & MSG_PEEK))
		messages_add(messages, (uint64_t)result);
}

static void count_batch(struct messages *messages, int flags, const struct mmsghdr *batch, int result)
{
	for (int i = 0; i < result; i++)
		count_on_socket(messages, flags, batch[i].msg_len);
}

#define TRANSFER(kind, type, name, parameters, arguments, count_messages)                                              \
	WAIT_HOOK(type, name, parameters, arguments)                                                                   \
	{                                                                                                              \
		return TIMED(kind, arguments, count_messages);                                                         \
	}

#define ON_DESCRIPTOR(kind, direction, name, parameters, arguments)                                                    \
	WAIT_HOOK(ssize_t, name, parameters, arguments)                                                                \
	{                                                                                                              \
		return TIMED_TRANSFER(kind, 0, fd, arguments, direction);                                              \
	}

#define ON_FILE(kind, type, name, parameters, arguments)                                                               \
	WAIT_HOOK(type, name, parameters, arguments)                                                                   \
	{                                                                                                              \
		return TIMED_AS(kind, WAIT_BRIEF, arguments, );                                                        \
	}

#define READ(...) ON_DESCRIPTOR(RAW_WAIT_READ, received, __VA_ARGS__)
#define WRITE(...) ON_DESCRIPTOR(RAW_WAIT_WRITE, sent, __VA_ARGS__)
#define RECEIVE(...) TRANSFER(RAW_WAIT_READ, ssize_t, __VA_ARGS__, count_on_socket(&wait.received, flags, result))
#define SEND(...) TRANSFER(RAW_WAIT_WRITE, ssize_t, __VA_ARGS__, count_on_socket(&wait.sent, 0, result))

READ(read, (int fd, void *data, size_t size), (fd, data, size))
READ(__read_chk, (int fd, void *data, size_t size, size_t room), (fd, data, size, room))
READ(readv, (int fd, const struct iovec *parts, int count), (fd, parts, count))
WRITE(write, (int fd, const void *data, size_t size), (fd, data, size))
WRITE(writev, (int fd, const struct iovec *parts, int count), (fd, parts, count))

/* Sockets and pipes have no offsets, so these pass no messages. */
#define WITH_OFFSET(bits)                                                                                              \
	ON_FILE(RAW_WAIT_READ, ssize_t, pread##bits, (int fd, void *data, size_t size, off_t at),                      \
		(fd, data, size, at))                                                                                  \
	ON_FILE(RAW_WAIT_READ, ssize_t, __pread##bits##_chk, (int fd, void *data, size_t size, off_t at, size_t room), \
		(fd, data, size, at, room))                                                                            \
	ON_FILE(RAW_WAIT_READ, ssize_t, preadv##bits, (int fd, const struct iovec *parts, int count, off_t at),        \
		(fd, parts, count, at))                                                                                \
	ON_FILE(RAW_WAIT_WRITE, ssize_t, pwrite##bits, (int fd, const void *data, size_t size, off_t at),              \
		(fd, data, size, at))                                                                                  \
	ON_FILE(RAW_WAIT_WRITE, ssize_t, pwritev##bits, (int fd, const struct iovec *parts, int count, off_t at),      \
		(fd, parts, count, at))

#define WITH_OPTIONAL_OFFSET(reader, writer, copier)                                                                   \
	READ(reader, (int fd, const struct iovec *parts, int count, off_t at, int flags),                              \
	     (fd, parts, count, at, flags))                                                                            \
	WRITE(writer, (int fd, const struct iovec *parts, int count, off_t at, int flags),                             \
	      (fd, parts, count, at, flags))                                                                           \
	WRITE(copier, (int fd, int from, off_t *at, size_t size), (fd, from, at, size))

WITH_OFFSET()
WITH_OFFSET(64)
WITH_OPTIONAL_OFFSET(preadv2, pwritev2, sendfile)
WITH_OPTIONAL_OFFSET(preadv64v2, pwritev64v2, sendfile64)

TRANSFER(RAW_WAIT_WRITE, ssize_t, splice, (int from, off_t *from_at, int to, off_t *to_at, size_t size, unsigned flags),
	 (from, from_at, to, to_at, size, flags),
	 (count_if_message(&wait.received, from, result), count_if_message(&wait.sent, to, result)))

RECEIVE(recv, (int fd, void *data, size_t size, int flags), (fd, data, size, flags))
RECEIVE(__recv_chk, (int fd, void *data, size_t size, size_t room, int flags), (fd, data, size, room, flags))
RECEIVE(recvfrom, (int fd, void *data, size_t size, int flags, __SOCKADDR_ARG peer, socklen_t *length),
	(fd, data, size, flags, peer, length))
RECEIVE(__recvfrom_chk,
	(int fd, void *data, size_t size, size_t room, int flags, __SOCKADDR_ARG peer, socklen_t *length),
	(fd, data, size, room, flags, peer, length))
RECEIVE(recvmsg, (int fd, struct msghdr *message, int flags), (fd, message, flags))
TRANSFER(RAW_WAIT_READ, int, recvmmsg,
	 (int fd, struct mmsghdr *batch, unsigned count, int flags, struct timespec *time),
	 (fd, batch, count, flags, time), count_batch(&wait.received, flags, batch, result))

SEND(send, (int fd, const void *data, size_t size, int flags), (fd, data, size, flags))
SEND(sendto, (int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG peer, socklen_t length),
     (fd, data, size, flags, peer, length))
SEND(sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags))
TRANSFER(RAW_WAIT_WRITE, int, sendmmsg, (int fd, struct mmsghdr *batch, unsigned count, int flags),
	 (fd, batch, count, flags), count_batch(&wait.sent, 0, batch, result))

BLOCKING(RAW_WAIT_READ, int, accept, (int fd, __SOCKADDR_ARG peer, socklen_t *length), (fd, peer, length))
BLOCKING(RAW_WAIT_READ, int, accept4, (int fd, __SOCKADDR_ARG peer, socklen_t *length, int flags),
	 (fd, peer, length, flags))
BLOCKING(RAW_WAIT_WRITE, int, connect, (int fd, __CONST_SOCKADDR_ARG peer, socklen_t length), (fd, peer, length))
BLOCKING(RAW_WAIT_WRITE, int, fsync, (int fd), (fd))
BLOCKING(RAW_WAIT_WRITE, int, fdatasync, (int fd), (fd))
BLOCKING(RAW_WAIT_MUTEX, int, flock, (int fd, int operation), (fd, operation))
