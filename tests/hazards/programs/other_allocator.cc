// Runs on jemalloc, tcmalloc or mimalloc, which bring their own operator new as well as malloc.
// Every block must still come from that allocator, and none from glibc's.
#include "hazard.h"
#include <dlfcn.h>
#include <malloc.h>
#include <new>

static size_t glibc_heap_size()
{
	void *libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
	struct mallinfo2 info = reinterpret_cast<struct mallinfo2 (*)()>(dlsym(libc, "mallinfo2"))();
	return info.arena + info.hblkhd;
}

static NOINLINE void use_each_entry_point()
{
	delete static_cast<long *>(opaque(new long));
	delete[] static_cast<char *>(opaque(new char[100]));
	operator delete(opaque(operator new(256, std::align_val_t(256))), std::align_val_t(256));
	void *block = opaque(realloc(opaque(calloc(10, 10)), 1000));
	CHECK(malloc_usable_size(block) >= 1000, "the allocator does not know this block");
	free(block);
}

static void *serve(void *unused)
{
	work(0.2);
	return unused;
}

int main()
{
	for (int i = 0; i < 1000; i++)
		use_each_entry_point();
	pthread_join(start_thread(serve, nullptr), nullptr);
	CHECK(glibc_heap_size() == 0, "glibc's allocator was used");
	return ok();
}
