/* Living beside AddressSanitizer, ThreadSanitizer and their kin.
 * Context: anywhere, even while the sanitizer starts.
 *
 * Note [Sanitizers]
 * A sanitizer stands in for much of libc, and its versions may not be called from a tick or before it has started. So
 * we point our own calls, and libunwind's, straight at libc. It also judges each block by who allocated it, so the
 * allocation hooks only jump to its own, leaving no frame, and just time is recorded. */
#ifndef PROF_SANITIZER_H
#define PROF_SANITIZER_H

extern const char sanitizer_allocator[] __asm__("__sanitizer_get_allocated_size") __attribute__((weak));

static inline bool sanitizer_has_the_heap(void)
{
	return sanitizer_allocator;
}

/* Before our first call to libc, and again once libunwind is loaded. Does nothing without a sanitizer. */
void sanitizer_bypass(void);

#endif
