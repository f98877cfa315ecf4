#include "retainers/tls.h"

#include "os/sys.h"

#include <dlfcn.h>

enum { USUAL_DESCRIPTOR_SIZE = 2304 };

struct field {
	uint32_t bits, count, offset;
};

/* An element of the dynamic thread vector. The one before the first has the vector's length. */
struct vector_entry {
	uintptr_t block, unused;
};

static struct {
	const uint32_t *descriptor_size;
	const struct field *static_offset, *module_id, *vector;
} libc;

void tls_start(void)
{
	libc.descriptor_size = dlsym(RTLD_NEXT, "_thread_db_sizeof_pthread");
	libc.static_offset = dlsym(RTLD_NEXT, "_thread_db_link_map_l_tls_offset");
	libc.module_id = dlsym(RTLD_NEXT, "_thread_db_link_map_l_tls_modid");
	libc.vector = dlsym(RTLD_NEXT, "_thread_db_pthread_dtvp");
}

size_t tls_descriptor_size(void)
{
	return libc.descriptor_size ? *libc.descriptor_size : USUAL_DESCRIPTOR_SIZE;
}

static intptr_t read_field(const void *object, const struct field *field)
{
	return field ? *(const intptr_t *)((const char *)object + field->offset) : 0;
}

uintptr_t tls_block(pthread_t thread, const struct link_map *map)
{
	intptr_t offset = read_field(map, libc.static_offset);

	if (offset > 0)
		return arch_static_tls(thread, (uintptr_t)offset);

	const struct vector_entry *vector = (const void *)read_field((const void *)thread, libc.vector);
	uintptr_t id = (uintptr_t)read_field(map, libc.module_id);

	if (!id || !vector || !sys_readable((uintptr_t)(vector - 1)) || id > vector[-1].block ||
	    !sys_readable((uintptr_t)(vector + id)))
		return 0;
	return vector[id].block == UINTPTR_MAX ? 0 : vector[id].block;
}
