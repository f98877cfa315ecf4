/* Another preloaded library, which counts the calls to write() that reach it. */
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static int calls;

static ssize_t counting_write(int fd, const void *data, size_t size)
{
	calls++;
	return syscall(SYS_write, fd, data, size);
}

#ifdef INDIRECT
static __attribute__((used)) typeof(write) *choose_write(void)
{
	return counting_write;
}

ssize_t write(int fd, const void *data, size_t size) __attribute__((ifunc("choose_write")));
#else
ssize_t write(int fd, const void *data, size_t size) __attribute__((alias("counting_write")));
#endif

static __attribute__((destructor)) void tell(void)
{
	if (calls)
		fprintf(stderr, "%d writes\n", calls);
}
