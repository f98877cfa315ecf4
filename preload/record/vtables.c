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
	uintptr_t span;		/* the start of the last that was asked about */
	uintptr_t readable_end; /* it can be read up to here */
	uint32_t probes;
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
	cache.span = 0;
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

static bool is_below_break(uintptr_t address)
{
	return (address >= first_break) & (address < (uintptr_t)LOAD(current_break));
}

/* The program may have protected a block that has its pages to itself, or freed one behind our back, after which the
 * allocator may have unmapped it. Small blocks lie in arenas, which have no holes smaller than a span (glibc's have
 * none at all), so asking at both ends will do. */
static bool can_read(uintptr_t object, size_t size)
{
	uintptr_t span = object & -span_size;

	if (object % ARCH_PAGE && is_below_break(object))
		return true;
	if (object % ARCH_PAGE == 0 || size >= ARCH_PAGE)
		return sys_readable(object);
	if (cache.span != span) {
		cache.span = cache.readable_end = span;
		cache.probes = 0;
	}
	if (object < cache.readable_end)
		return true;
	if (!sys_readable(object))
		return false;
	if (++cache.probes == LONE_PROBES && sys_readable(span))
		cache.readable_end = sys_readable(span + span_size - 1) ? span + span_size : object;
	if (cache.readable_end > span)
		cache.readable_end = MAX(cache.readable_end, round_up(object, ARCH_PAGE));
	return true;
}

uint32_t vtables_read(struct series *nodes, uintptr_t object, size_t size)
{
	if (size < sizeof(uintptr_t) || !can_read(object, size))
		return 0;

	uintptr_t word = __atomic_load_n((const uintptr_t *)object, __ATOMIC_RELAXED);
	uintptr_t *outside = &cache.outside_modules[word / ARCH_PAGE % (1 << PAGE_BITS)];
	__typeof__(&cache.known[0]) known = &cache.known[word * GOLDEN_RATIO >> (64 - KNOWN_BITS)];
	struct dl_find_object found;

	/* Without short cuts, since what blocks begin with is hard to predict. */
	if (LIKELY((word < ARCH_PAGE) | (word % sizeof(word) != 0) | (word >> ARCH_ADDRESS_BITS != 0) |
		   is_below_break(word) | (*outside == word / ARCH_PAGE)))
		return 0;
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
