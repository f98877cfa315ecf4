#include "base/alloc.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Each step of the heap starts in small pages, as does a block with a mapping of its own. So the steps are long, and
 * all blocks that malloc allows stay in the heap. */
enum { HEAP_STEP = 64 << 20, SHORT_HEAP_STEP = 8 << 20, LEAST_MAPPED = 32 << 20, FIRST_BLOCK = 256 << 10 };

static char *heap_end; /* as far as it has been advised; null before alloc_prepare() */

static void use_huge_pages(char *start, size_t size)
{
	size_t offset = (uintptr_t)start % getpagesize();

	madvise(start - offset, size + offset, MADV_HUGEPAGE);
}

static void *checked(void *block)
{
	if (block)
		return block;
	fputs("prof-report: out of memory\n", stderr);
	exit(1);
}

static void *sized(void *block, size_t size)
{
	char *end = heap_end ? sbrk(0) : nullptr;

	if (end > heap_end)
		use_huge_pages(heap_end, (size_t)(end - heap_end));
	heap_end = end;
	if (block && size >= LEAST_MAPPED)
		use_huge_pages(block, size);
	return checked(block);
}

static bool is_limited(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

void alloc_prepare(void)
{
	heap_end = sbrk(0);
	mallopt(M_TOP_PAD, is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA) ? SHORT_HEAP_STEP : HEAP_STEP);
	mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED);

	void *volatile block = xcalloc(1, FIRST_BLOCK); /* makes the heap take its first step */

	free(block);
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return sized(calloc(count ? count : 1, size ? size : 1), count * size);
}

void *xreallocarray(void *block, size_t count, size_t size)
{
	return sized(reallocarray(block, count ? count : 1, size ? size : 1), count * size);
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	return checked(vasprintf(&text, format, arguments) < 0 ? nullptr : text);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}
