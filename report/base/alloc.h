/* Allocation that never returns null: without memory, the tool says so and exits with status 1. Release with free(). */
#ifndef PROF_ALLOC_H
#define PROF_ALLOC_H

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Puts the heap in huge pages from now on. Page faults and misses in the TLB would be a quarter of a report. */
void alloc_prepare(void);

[[gnu::returns_nonnull]] void *xmalloc(size_t size);
[[gnu::returns_nonnull]] void *xcalloc(size_t count, size_t size);
[[gnu::returns_nonnull]] void *xreallocarray(void *block, size_t count, size_t size);
[[gnu::returns_nonnull]] char *xstrdup(const char *text);
[[gnu::returns_nonnull]] char *xstrndup(const char *text, size_t length);
[[gnu::format(printf, 1, 2), gnu::returns_nonnull]] char *xasprintf(const char *format, ...);
[[gnu::format(printf, 1, 0), gnu::returns_nonnull]] char *xvasprintf(const char *format, va_list arguments);

#endif
