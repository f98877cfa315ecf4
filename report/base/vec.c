#include "base/vec.h"

#include <string.h>

#include "base/alloc.h"

void *vec_grow(void *items, size_t *capacity, size_t total, size_t item_size)
{
	size_t doubled = *capacity ? *capacity * 2 : 8;

	*capacity = total > doubled ? total : doubled;
	return xreallocarray(items, *capacity, item_size);
}

void vec_zero(void *items, size_t *count, size_t total, size_t item_size)
{
	memset((char *)items + *count * item_size, 0, (total - *count) * item_size);
	*count = total;
}
