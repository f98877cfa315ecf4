#include "record/vtables.h"

#include "os/random.h"
#include "stack/modules.h"
#include "stack/tree.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/param.h>

enum { KNOWN_BITS = 8, PAGE_BITS = 6, SPAN = 64 << 10, GLIBC_SPAN = 1 << 20, LONE_PROBES = 2 };

static BULKY struct cache {
	uint32_t generation;
	uintptr_t span;			   /* the start of the last that was asked about */
	uint32_t probes;		   /* in that span */
	uintptr_t heap_start, heap_length; /* a part that can be read */
	uintptr_t break_length;
	uintptr_t outside_modules[1 << PAGE_BITS];
	struct {
		uintptr_t word;
		uint32_t node;
	} known[1 << KNOWN_BITS];
} cache;

/* What lies between these two is mapped. */
static uintptr_t first_break;
extern void *current_break __asm__("__curbrk");

static uintptr_t span_size;

static void forget(void)
{
	if (cache.generation)
		memset(&cache, 0, sizeof(cache));
}

void vtables_start(bool glibc)
{
	first_break = first_break ?: (uintptr_t)sys(brk, 0);
	span_size = glibc ? GLIBC_SPAN : SPAN;
	forget();
}

void vtables_begin(void)
{
	uint32_t generation = LOAD(modules_generation) + 1;

	if (cache.generation != generation)
		forget();
	cache.generation = generation;
	cache.span = cache.heap_length = 0;
	cache.break_length = MAX((uintptr_t)LOAD(current_break), first_break) - first_break;
	memset(cache.outside_modules, 0, sizeof(cache.outside_modules));
}

static uint32_t access_at(uintptr_t address)
{
	const struct module *module = modules_find(address);

	return module ? module_access(module, address) : 0;
}

static bool is_constant(uintptr_t address)
{
	return (access_at(address) & (PF_R | PF_W)) == PF_R;
}

/* Before a whole object's vtable come a zero offset and its type_info, which is zero under -fno-rtti. */
static bool is_vtable(const uintptr_t *table)
{
	if (!is_constant((uintptr_t)table) || !is_constant((uintptr_t)(table - 2)) || table[-2] != 0)
		return false;
	return table[-1] ? is_constant(table[-1]) : access_at(table[0]) & PF_X;
}

/* False if we could not tell just now. */
static NOINLINE bool look_up(struct series *nodes, uintptr_t word, uint32_t *node)
{
	if (!lock_take(&stack_lock))
		return false;

	bool steady = modules_are_steady();
	uint64_t frame =
		steady && is_vtable((const uintptr_t *)word) ? module_frame(modules_find(word), RAW_TAG_CALL, word) : 0;

	lock_release(&stack_lock);
	if (steady)
		*node = frame ? tree_child(nodes, 0, frame) : 0;
	return steady;
}

static bool is_in_known_heap(uintptr_t address)
{
	return address - cache.heap_start < cache.heap_length;
}

static bool may_have_own_pages(uintptr_t object, size_t size)
{
	return size >= ARCH_PAGE || object % ARCH_PAGE == 0;
}

static void know_heap(uintptr_t start, uintptr_t end)
{
	cache.heap_start = start;
	cache.heap_length = end - start;
}

/* The program may have protected a block that has its pages to itself, or freed one behind our back, after which the
 * allocator may have unmapped it. Small blocks lie in arenas, which have no holes smaller than a span (glibc's have
 * none at all), so asking at both ends will do. */
static NOINLINE bool can_read(uintptr_t object, size_t size)
{
	uintptr_t span = object & -span_size, end = (uintptr_t)LOAD(current_break);

	if (object % ARCH_PAGE && object >= first_break && object < end) {
		know_heap(first_break, end);
		cache.span = 0;
		return true;
	}
	if (!sys_readable(object))
		return false;
	if (may_have_own_pages(object, size))
		return true;
	if (cache.span != span) {
		cache.span = span;
		cache.probes = 0;
	}
	if (++cache.probes == LONE_PROBES && sys_readable(span))
		know_heap(span, sys_readable(span + span_size - 1) ? span + span_size : round_up(object, ARCH_PAGE));
	else if (cache.heap_start == span && cache.heap_length)
		know_heap(span, round_up(object, ARCH_PAGE));
	return true;
}

static NOINLINE uint32_t type_of(struct series *nodes, uintptr_t word, uintptr_t *outside)
{
	typeof(&cache.known[0]) known = &cache.known[word * GOLDEN_RATIO >> (64 - KNOWN_BITS)];
	struct dl_find_object found;

	if (known->word == word)
		return known->node;
	if (_dl_find_object((void *)word, &found) != 0) {
		*outside = word / ARCH_PAGE;
		return 0;
	}
	if (!look_up(nodes, word, &known->node))
		return 0;
	known->word = word;
	return known->node;
}

uint32_t vtables_read(struct series *nodes, uintptr_t object, size_t size)
{
	const uintptr_t no_pointer_has = ~0ULL << ARCH_ADDRESS_BITS | (sizeof(uintptr_t) - 1);

	if (UNLIKELY(size < sizeof(uintptr_t)))
		return 0;
	if (UNLIKELY(may_have_own_pages(object, size) || !is_in_known_heap(object)) && !can_read(object, size))
		return 0;

	uintptr_t word = PEEK(*(const uintptr_t *)object);
	uintptr_t *outside = &cache.outside_modules[word / ARCH_PAGE % (1 << PAGE_BITS)];

	/* Without short cuts, since what blocks begin with is hard to predict. */
	if (LIKELY((((word - ARCH_PAGE) & no_pointer_has) != 0) | (word - first_break < cache.break_length) |
		   (*outside == word / ARCH_PAGE)))
		return 0;
	return type_of(nodes, word, outside);
}
