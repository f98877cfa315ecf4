/* Has a malloc of its own in the executable, which comes before any preloaded one. */
#include "hazard.h"

enum { ALIGNMENT = 16 };

static alignas(ALIGNMENT) char arena[16 << 20];
static size_t used;

/* Each block follows its size. Nothing is reused, so all is zero. */
void *malloc(size_t size)
{
	size_t start = __atomic_fetch_add(&used, (size / ALIGNMENT + 2) * ALIGNMENT, __ATOMIC_RELAXED);
	CHECK(start + size + ALIGNMENT < sizeof arena, "the arena is full");
	memcpy(arena + start, &size, sizeof size);
	return arena + start + ALIGNMENT;
}

void free(void *block)
{
	CHECK(!block || ((char *)block > arena && (char *)block < arena + sizeof arena), "not our block");
}

void *calloc(size_t count, size_t size)
{
	return opaque(malloc(count * size));
}

void *realloc(void *block, size_t size)
{
	size_t old_size = 0;
	if (!block)
		return opaque(malloc(size));
	memcpy(&old_size, (char *)opaque(block) - ALIGNMENT, sizeof old_size);
	return memcpy(opaque(malloc(size)), block, old_size < size ? old_size : size);
}

static void *compute(void *unused)
{
	churn();
	FOR_CPU_SECONDS(0.15)
		spin(100000);
	return unused;
}

int main(void)
{
	compute(nullptr);
	pthread_join(start_thread(compute, nullptr), nullptr);
	return ok();
}
