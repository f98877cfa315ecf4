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
[[gnu::used]] static typeof(write) *choose_write(void)
{
	return counting_write;
}

[[gnu::ifunc("choose_write")]] ssize_t write(int fd, const void *data, size_t size);
#else
[[gnu::alias("counting_write")]] ssize_t write(int fd, const void *data, size_t size);
#endif

[[gnu::destructor]] static void tell(void)
{
	if (calls)
		fprintf(stderr, "%d writes\n", calls);
}
