#include "run/real.h"

#include "run/families.h"
#include "run/sanitizer.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

static void *refuse(size_t)
{
	return nullptr;
}

static void *refuse_calloc(size_t, size_t)
{
	return nullptr;
}

struct allocator allocator = { .fast_malloc = refuse, .fast_new = refuse, .fast_calloc = refuse_calloc };

uint16_t real_classes[REAL_LARGEST_CLASSED / REAL_CLASS_GRAIN + 1];

const struct link_map *real_object_of(const void *code)
{
	struct dl_find_object found;

	return _dl_find_object((void *)code, &found) == 0 ? found.dlfo_link_map : nullptr;
}

const struct link_map *real_libc(void)
{
	return real_object_of(gnu_get_libc_version());
}

static enum new_mode choose_new_mode(void)
{
	const struct link_map *runtime = real_object_of(next_find("_Znwm"));

	if (!runtime || allocator.is_bypassed)
		return NEW_FORWARD;
	if (runtime == real_object_of(allocator.malloc))
		return NEW_COUNT;
	if (!strstr(runtime->l_name, "libstdc++.so") && !strstr(runtime->l_name, "libc++"))
		return NEW_FORWARD;
	return families_have_all_operators() ? NEW_MALLOC : NEW_FORWARD;
}

/* A non-PIE executable that takes malloc's address has a stub for it, which is no definition. A library that cannot
 * measure its blocks is taken for a wrapper, whose calls still reach us. */
static bool an_allocator_precedes_us(void)
{
	void *first = dlsym(RTLD_DEFAULT, "malloc");
	const struct link_map *object = real_object_of(first);
	const Elf64_Sym *symbol = nullptr;
	Dl_info info;

	if (object && object->l_prev)
		return object != real_object_of(&allocator) && next_find_in(object, "malloc_usable_size");
	return object && dladdr1(first, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
	       symbol->st_shndx != SHN_UNDEF;
}

/* tcmalloc's malloc_usable_size() calls operator new the first time, so that must be over before we measure new. */
static void warm_up_allocator(void)
{
	void *block = allocator.usable_size ? allocator.malloc(1) : nullptr;

	if (!block)
		return;
	allocator.usable_size(block);
	allocator.free(block);
}

/* A dlsym() that succeeds does not allocate, so this needs no arena of its own. */
void real_find_allocator(void)
{
	allocator.free = next_find("free");
	if (sanitizer_has_the_heap()) {
		allocator.is_bypassed = true;
		return;
	}

	void *usable_size = next_find("malloc_usable_size");

	allocator.malloc = next_find("malloc");
	allocator.is_glibc = real_in_allocator(gnu_get_libc_version());
	allocator.usable_size = real_in_allocator(usable_size) ? usable_size : nullptr;
	allocator.has_classes = !allocator.is_glibc && real_in_allocator(next_find("mallocx"));
	allocator.is_bypassed = an_allocator_precedes_us();
	if (allocator.is_glibc)
		allocator.fast_malloc = allocator.malloc;
	else
		warm_up_allocator();
	if (allocator.is_glibc && real_in_allocator(NEXT(calloc)))
		allocator.fast_calloc = NEXT(calloc);
	allocator.new_mode = choose_new_mode();
	if (allocator.new_mode == NEW_MALLOC)
		allocator.fast_new = allocator.fast_malloc;
}

void real_leave_fast_path(void)
{
	allocator.fast_malloc = allocator.fast_new = refuse;
	allocator.fast_calloc = refuse_calloc;
	allocator.freed_counter = 0;
}

NOINLINE size_t real_learn_footprint(void *block, size_t size)
{
	size_t footprint = real_footprint(block);

	/* A block that the allocator samples for itself may get a page. */
	if (allocator.has_classes && size <= REAL_LARGEST_CLASSED && footprint <= REAL_LARGEST_CLASSED)
		real_classes[howmany(size, REAL_CLASS_GRAIN)] = (uint16_t)footprint;
	return footprint;
}

/* libc's would only call the vdso's, and exact tracing reads the clock twice for each block. */
void real_find_clock(void)
{
	void *clock = next_find_in(real_object_of((const void *)getauxval(AT_SYSINFO_EHDR)), ARCH_VDSO_CLOCK);

	if (clock)
		sys_read_clock = clock;
}

bool real_in_allocator(const void *code)
{
	return real_object_of(code) == real_object_of(allocator.malloc);
}
