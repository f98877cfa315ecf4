/* mallctl("thread.deallocatedp") names the counter. But the first mallctl() also takes the snapshot of statistics that
 * the program's own first call would read. So we look for the thread-local word that behaves as the counter does. */
#include "run/jemalloc.h"

#include "retainers/tls.h"
#include "stack/modules.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 1024, TRIALS = 3 };

static size_t tls_words(const struct module *module)
{
	for (size_t i = 0; module && i < module->segment_count; i++)
		if (module->segments[i].p_type == PT_TLS)
			return MIN(module->segments[i].p_memsz / sizeof(uint64_t), MOST_WORDS);
	return 0;
}

/* Counts for each word whether it rose by just what was freed. A resize must count as a free too. */
static void try_words(const volatile uint64_t *words, size_t count, size_t size, uint8_t *passes)
{
	uint64_t before[MOST_WORDS];
	void *block = allocator.malloc(size);

	if (!block)
		return;

	size_t footprint = allocator.usable_size(block);

	for (size_t i = 0; i < count; i++)
		before[i] = words[i];
	allocator.free(NEXT(realloc)(block, size));
	for (size_t i = 0; i < count; i++)
		passes[i] += words[i] - before[i] == 2 * footprint;
}

/* The short way would count twice what a wrapper of these hands on to malloc and free. */
static bool is_jemalloc_alone(void)
{
	return allocator.has_classes && allocator.usable_size && real_in_allocator(allocator.free) &&
	       real_in_allocator(NEXT(realloc)) && real_in_allocator(NEXT(calloc));
}

void jemalloc_find_counter(void)
{
	if (!is_jemalloc_alone() || !lock_take(&stack_lock))
		return;

	const struct module *module = modules_find((uintptr_t)allocator.malloc);
	size_t count = tls_words(module);
	uint8_t passes[MOST_WORDS] = {};

	lock_release(&stack_lock);
	tls_start();

	const uint64_t *words = count ? (const uint64_t *)tls_block(pthread_self(), module->map) : nullptr;

	for (int i = 0; words && i < TRIALS; i++)
		try_words(words, count, 24 + 40 * (size_t)i, passes);

	const uint8_t *first = memchr(passes, TRIALS, count);

	if (first && first == memrchr(passes, TRIALS, count))
		allocator.freed_counter = arch_thread_offset(&words[first - passes]);
}
