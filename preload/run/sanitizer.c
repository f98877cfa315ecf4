#include "run/sanitizer.h"

#include "run/bindings.h"
#include "run/real.h"

#include <string.h>

/* AddressSanitizer would refuse to start behind any other library. */
EXPORT const char *asan_options(void) __asm__("__asan_default_options");

const char *asan_options(void)
{
	return "verify_asan_link_order=0";
}

static void *from_libc(const char *name)
{
	return next_find_in(real_libc(), name);
}

/* See hooks/libunwind.c. */
static void *for_libunwind(const char *name)
{
	static const char *const ours[] = { "sigprocmask", "pthread_sigmask", "pipe2", "mincore" };

	for (size_t i = 0; i < sizeof(ours) / sizeof(*ours); i++)
		if (strcmp(name, ours[i]) == 0)
			return next_find_in(real_object_of(&allocator), name);
	return from_libc(name);
}

static void rebind_function(const struct import *import, void *find)
{
	void *wanted =
		ELF64_ST_TYPE(import->symbol->st_info) == STT_FUNC ? ((typeof(&from_libc))find)(import->name) : nullptr;

	if (wanted)
		bindings_set(import, wanted);
}

static void rebind(const struct link_map *object, void *(*find)(const char *name))
{
	bindings_each_import(object, IMPORTS_OF_DATA, rebind_function, find);
	bindings_each_import(object, IMPORTS_OF_CALLS, rebind_function, find);
}

/* One that is linked statically may export nothing but libc's names. */
void sanitizer_bypass(void)
{
	static bool needed;

	if (!needed && !sanitizer_has_the_heap() && real_object_of(strspn) == real_libc())
		return;
	needed = true;
	rebind(real_object_of(&allocator), from_libc);
	for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
		if (strstr(object->l_name, "/libunwind"))
			rebind(object, for_libunwind);
}
