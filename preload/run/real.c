#include "run/real.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

extern HIDDEN struct next first_next[] __asm__("__start_prof_next");
extern HIDDEN struct next last_next[] __asm__("__stop_prof_next");

static void *refuse(size_t size)
{
	(void)size;
	return NULL;
}

struct allocator allocator = { .fast_malloc = refuse, .fast_new = refuse };

static const struct link_map *object_of(const void *code)
{
	struct dl_find_object found;

	return _dl_find_object((void *)code, &found) == 0 ? found.dlfo_link_map : NULL;
}

static bool is_cplusplus(const char *name)
{
	return strncmp(name, "_Z", 2) == 0;
}

static bool is_mallocx(const char *name)
{
	return strstr(name, "allocx") != NULL;
}

static bool is_mpi(const char *name)
{
	return strncmp(name, "MPI_", 4) == 0 || strncmp(name, "PMPI_", 5) == 0;
}

/* Families of functions that a process may lack, each with the member that tells. */
static struct family {
	const char *probe;
	bool (*has)(const char *name);
	bool missing;
} families[] = { { "_Znwm", is_cplusplus, false }, { "mallocx", is_mallocx, false }, { "PMPI_Send", is_mpi, false } };

static bool is_missing(const char *name)
{
	for (size_t i = 0; i < sizeof(families) / sizeof(families[0]); i++)
		if (families[i].missing && families[i].has(name))
			return true;
	return false;
}

void *real_look_up(struct next *next)
{
	if (!is_missing(next->name))
		next->address = dlsym(RTLD_NEXT, next->name);
	return next->address;
}

/* A symbol without a value is one that the loader passes over. */
static void withdraw_missing(void)
{
	const char *names = NULL;
	Elf64_Sym *symbols = NULL;

	for (const Elf64_Dyn *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == DT_SYMTAB)
			symbols = (void *)entry->d_un.d_ptr;
		if (entry->d_tag == DT_STRTAB)
			names = (const void *)entry->d_un.d_ptr;
	}

	uintptr_t start = (uintptr_t)symbols & ~(uintptr_t)(ARCH_PAGE - 1), size = (uintptr_t)names - start;

	/* The names follow the symbols, and -z separate-code keeps code out of their segment. */
	if (!symbols || !names || sys(mprotect, start, size, PROT_READ | PROT_WRITE) < 0)
		return;
	for (Elf64_Sym *symbol = symbols; (const char *)(symbol + 1) <= names; symbol++)
		if (symbol->st_shndx != SHN_UNDEF && is_missing(names + symbol->st_name))
			symbol->st_value = 0;
	sys(mprotect, start, size, PROT_READ);
}

/* If the program replaces any form, the runtime's other forms must reach the program's. */
static bool all_operators_are_ours(void)
{
	for (const struct next *next = first_next; next < last_next; next++)
		if (is_cplusplus(next->name) && object_of(dlsym(RTLD_DEFAULT, next->name)) != object_of(&allocator))
			return false;
	return true;
}

static enum new_mode choose_new_mode(void)
{
	const struct link_map *runtime = families[0].missing ? NULL : object_of(dlsym(RTLD_NEXT, families[0].probe));

	if (!runtime || allocator.is_bypassed)
		return NEW_FORWARD;
	if (runtime == object_of(allocator.malloc))
		return NEW_COUNT;
	if (!strstr(runtime->l_name, "libstdc++.so") && !strstr(runtime->l_name, "libc++"))
		return NEW_FORWARD;
	return all_operators_are_ours() ? NEW_MALLOC : NEW_FORWARD;
}

void real_look_up_all(void)
{
	for (size_t i = 0; i < sizeof(families) / sizeof(families[0]); i++)
		families[i].missing = !dlsym(RTLD_NEXT, families[i].probe);
	for (struct next *next = first_next; next < last_next; next++)
		if (!next->address)
			real_look_up(next);
	allocator.new_mode = choose_new_mode();
	if (allocator.new_mode == NEW_MALLOC)
		allocator.fast_new = allocator.fast_malloc;
	withdraw_missing();
	(void)!dlsym(RTLD_NEXT, "free"); /* a success clears the errors above */
}

/* A non-PIE executable that takes malloc's address has a stub for it, which is no definition. */
static bool executable_defines_malloc(void)
{
	void *first = dlsym(RTLD_DEFAULT, "malloc");
	const struct link_map *object = object_of(first);
	const Elf64_Sym *symbol = NULL;
	Dl_info info;

	return object && !object->l_prev && dladdr1(first, &info, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
	       symbol->st_shndx != SHN_UNDEF;
}

/* A dlsym() that succeeds does not allocate, so this needs no arena of its own. */
void real_find_allocator(void)
{
	void *usable_size = dlsym(RTLD_NEXT, "malloc_usable_size");

	allocator.free = dlsym(RTLD_NEXT, "free");
	allocator.malloc = dlsym(RTLD_NEXT, "malloc");
	allocator.is_glibc = real_in_allocator(gnu_get_libc_version());
	allocator.usable_size = real_in_allocator(usable_size) ? usable_size : NULL;
	allocator.is_bypassed = executable_defines_malloc();
	if (allocator.is_glibc)
		allocator.fast_malloc = allocator.malloc;
}

bool real_in_allocator(const void *code)
{
	return object_of(code) == object_of(allocator.malloc);
}
