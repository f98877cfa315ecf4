/* Waits and messages of known length. Each scenario is named on the command line, and checks its own calls. */
#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "chores.h"

enum { WAIT_MS = 50, PIPE_SIZE = 4096 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static _Atomic int ready, word;
static int ends[2];
static char data[4 * PIPE_SIZE];

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static FILE *reading_end(void)
{
	FILE *stream = fdopen(ends[0], "r");

	assert(stream);
	return stream;
}

static int main_thread_sleeps(void)
{
	char text[512] = "";
	int fd = open("/proc/self/stat", O_RDONLY);

	assert(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strstr(text, ") S ") != nullptr;
}

/* Returns WAIT_MS after the main thread has blocked. */
static void hold_back(void)
{
	ready = 1;
	while (ready != 2 || !main_thread_sleeps())
		usleep(1000);
	usleep(WAIT_MS * 1000);
}

/* Defines in_NAME(), which blocks in `call` while another thread runs `before`, holds back, and runs `after`. */
#define BLOCKED(name, before, call, after)                                                                             \
	static void *against_##name(void *unused)                                                                      \
	{                                                                                                              \
		before;                                                                                                \
		hold_back();                                                                                           \
		after;                                                                                                 \
		return unused;                                                                                         \
	}                                                                                                              \
	CENTRE void in_##name([[maybe_unused]] pthread_t other)                                                        \
	{                                                                                                              \
		call;                                                                                                  \
	}

#define FEED assert(write(ends[1], "x", 1) == 1)
#define DRAIN assert(read(ends[0], data, sizeof(data)) > 0)

static void await_condition(void)
{
	pthread_mutex_lock(&mutex);
	pthread_cond_wait(&condition, &mutex);
	pthread_mutex_unlock(&mutex);
}

static void await_event(void)
{
	struct epoll_event event = { .events = EPOLLIN };
	int fd = epoll_create1(0);

	epoll_ctl(fd, EPOLL_CTL_ADD, ends[0], &event);
	assert(epoll_wait(fd, &event, 1, -1) == 1);
}

BLOCKED(mutex, pthread_mutex_lock(&mutex), (pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex)),
	pthread_mutex_unlock(&mutex))
BLOCKED(rwlock, pthread_rwlock_wrlock(&rwlock), pthread_rwlock_rdlock(&rwlock), pthread_rwlock_unlock(&rwlock))
BLOCKED(condition, , await_condition(), pthread_cond_signal(&condition))
BLOCKED(semaphore, , sem_wait(&semaphore), sem_post(&semaphore))
BLOCKED(futex, , syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, nullptr),
	syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1))
BLOCKED(join, , pthread_join(other, nullptr), )
BLOCKED(poll, , poll(&(struct pollfd){ .fd = ends[0], .events = POLLIN }, 1, -1), FEED)
BLOCKED(epoll, , await_event(), FEED)
BLOCKED(read, , DRAIN, FEED)
BLOCKED(stdio, , assert(fgetc(reading_end()) == 'x'), FEED)
BLOCKED(write, assert(write(ends[1], data, PIPE_SIZE) == PIPE_SIZE), FEED, DRAIN)
BLOCKED(sleep, , usleep(WAIT_MS * 1000), ready = 2)

CENTRE void in_child(void)
{
	pid_t child = fork();

	if (!child) {
		usleep(WAIT_MS * 1000);
		_exit(0);
	}
	waitpid(child, nullptr, 0);
}

#define BLOCK(name) block(#name, in_##name, against_##name)

/* Prints the name and the microseconds that the call took. */
static void block(const char *name, void (*call)(pthread_t), void *(*against)(void *))
{
	pthread_t other;

	assert(pipe(ends) == 0);
	fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE);
	ready = 0;
	pthread_create(&other, nullptr, against, nullptr);
	while (!ready)
		usleep(1000);

	long start = now_us();

	ready = 2;
	call(other);
	printf("%s %ld\n", name, now_us() - start);
	if (call != in_join)
		pthread_join(other, nullptr);
}

static void blocking(void)
{
	BLOCK(mutex), BLOCK(rwlock), BLOCK(condition), BLOCK(semaphore), BLOCK(futex), BLOCK(join), BLOCK(poll);
	BLOCK(epoll), BLOCK(read), BLOCK(stdio), BLOCK(write), BLOCK(sleep);
}

static void *idle(void *unused)
{
	return unused;
}

CENTRE void never_blocked(void)
{
	pthread_t other;

	pthread_create(&other, nullptr, idle, nullptr);
	pthread_detach(other);
	for (int i = 0; i < 1000; i++) {
		assert(!pthread_mutex_lock(&mutex) && !pthread_mutex_unlock(&mutex));
		assert(!pthread_rwlock_wrlock(&rwlock) && !pthread_rwlock_unlock(&rwlock));
		assert(!sem_post(&semaphore) && !sem_wait(&semaphore));
	}
}

CENTRE void over_pipe(void)
{
	assert(pipe(ends) == 0);
	for (ssize_t size = 100; size <= 300; size += 100)
		assert(write(ends[1], data, size) == size && read(ends[0], data, sizeof(data)) == size);
}

CENTRE void over_socket(void)
{
	struct iovec part = { data, 500 };
	struct mmsghdr batch[2] = { { .msg_hdr = { .msg_iov = &part, .msg_iovlen = 1 } } };

	batch[1] = batch[0];
	assert(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
	assert(send(ends[1], data, 70, 0) == 70 && sendmmsg(ends[1], batch, 2, 0) == 2);
	assert(recv(ends[0], data, sizeof(data), MSG_PEEK) == 70 && recv(ends[0], data, sizeof(data), 0) == 70);
	assert(recvmmsg(ends[0], batch, 2, 0, nullptr) == 2);
	assert(recv(ends[0], data, 1, MSG_DONTWAIT) == -1 && errno == EAGAIN);
}

CENTRE void over_popen(void)
{
	FILE *stream = popen("printf 12345", "r");

	assert(stream && fread(data, 1, 100, stream) == 5 && pclose(stream) == 0);
}

/* The file takes a number that a socket had. */
CENTRE void over_file(void)
{
	assert(fclose(reading_end()) == 0);

	FILE *file = fopen("file", "w");

	assert(file && fileno(file) == ends[0] && write(ends[0], data, 999) == 999 && fputs("text", file) >= 0 &&
	       !fclose(file));
}

static void messages(void)
{
	over_pipe(), over_popen(), over_socket(), over_file();
}

static void unlock(void *lock)
{
	pthread_mutex_unlock(lock);
}

static void *wait_for_ever(void *how)
{
	if (how == &condition) {
		pthread_mutex_lock(&mutex);
		pthread_cleanup_push(unlock, &mutex);
		for (;;)
			pthread_cond_wait(&condition, &mutex);
		pthread_cleanup_pop(0);
	}
	if (how == &semaphore) { /* it is free, and yet the call must act on the cancellation */
		sem_post(&semaphore);
		pthread_cancel(pthread_self());
		sem_wait(&semaphore);
	} else if (how == ends) {
		DRAIN;
	} else {
		(void)fgetc(how);
	}
	return nullptr;
}

static void keeps_cancellation(void)
{
	void *ways[] = { &condition, &semaphore, ends, reading_end() }, *result;
	pthread_t thread;

	for (size_t i = 0; i < sizeof(ways) / sizeof(ways[0]); i++) {
		pthread_create(&thread, nullptr, wait_for_ever, ways[i]);
		usleep(WAIT_MS * 1000);
		pthread_cancel(thread);
		assert(!pthread_join(thread, &result) && result == PTHREAD_CANCELED);
	}
	assert(!pthread_mutex_trylock(&mutex));
}

static void keeps_errors(void)
{
	pthread_mutex_t checking = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	const struct timespec past = {}, bad = { .tv_nsec = -1 };

	assert(!dlopen("no such library", RTLD_LAZY));
	errno = EDOM;
	FEED, DRAIN;
	assert(!pthread_mutex_lock(&checking) && pthread_mutex_lock(&checking) == EDEADLK);
	/* NOLINTNEXTLINE(clang-analyzer-unix.Errno): glibc leaves it alone on success, and so must the profiler */
	assert(!nanosleep(&(struct timespec){ .tv_nsec = 100000 }, nullptr) && errno == EDOM);
	assert(strstr(dlerror(), "no such library"));
	assert(read(-1, data, 1) == -1 && errno == EBADF);
	assert(!sem_wait(&semaphore) && sem_timedwait(&semaphore, &past) == -1 && errno == ETIMEDOUT);
	assert(pthread_rwlock_timedrdlock(&rwlock, &bad) == EINVAL);
	assert(syscall(SYS_close, -1) == -1 && errno == EBADF);
}

/* The old kind of condition variable is one word long, so the new function would write past it. */
int old_timedwait(void *variable, pthread_mutex_t *lock, const struct timespec *time);
__asm__(".symver old_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");

static void keeps_versions(void)
{
	static const void *const nothing[8];
	void *old[8] = {};

	assert(old_timedwait(old, &mutex, &(struct timespec){}) == ETIMEDOUT);
	assert(old[0] && !memcmp(old + 1, nothing, sizeof(old) - sizeof(*old)));
}

static void contracts(void)
{
	assert(pipe(ends) == 0);
	keeps_cancellation(), keeps_errors(), keeps_versions();
}

static void on_alarm(int)
{
	FEED, DRAIN;
	word++;
}

/* Handlers land inside malloc, inside other hooks and inside the profiler. Prints how many ran. */
static void from_handlers(void)
{
	int other[2];

	assert(pipe(ends) == 0 && pipe(other) == 0);
	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, nullptr);
	while (word < 500) {
		release(hold(20));
		assert(write(other[1], data, 2) == 2 && read(other[0], data, 2) == 2);
	}
	signal(SIGALRM, SIG_IGN);
	fprintf(stderr, "%d\n", word);
}

CENTRE void *stuck(void *unused)
{
	pthread_mutex_lock(&mutex);
	return unused;
}

static sigjmp_buf escape;

static void jump_out(int number)
{
	siglongjmp(escape, number);
}

CENTRE void jumped_out_of(void)
{
	signal(SIGALRM, jump_out);
	ualarm(WAIT_MS * 1000, 0);
	pause();
}

/* A deadlock. */
CENTRE void hangs(void)
{
	pthread_t other;

	pthread_mutex_lock(&mutex);
	pthread_create(&other, nullptr, stuck, nullptr);
	pthread_join(other, nullptr);
}

static void escapes(void)
{
	if (!sigsetjmp(escape, 1))
		jumped_out_of();
	compute(0.2);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = { { "blocking", blocking }, { "child", in_child },	{ "never", never_blocked },
			  { "messages", messages }, { "contracts", contracts }, { "handlers", from_handlers },
			  { "hangs", hangs },	    { "escapes", escapes } };

	sem_init(&semaphore, 0, 0);
	for (size_t i = 0; i < sizeof(scenarios) / sizeof(scenarios[0]); i++)
		if (argc > 1 && !strcmp(argv[1], scenarios[i].name))
			scenarios[i].run();
	return 0;
}
