#include "record/regions.h"

struct region **regions_directory;

NOINLINE void *regions_install(void *link, size_t size)
{
	void *memory = sys_map_unforked(size), *rival = nullptr;

	if (!memory ||
	    __atomic_compare_exchange_n((void **)link, &rival, memory, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
		return memory;
	sys_unmap_unforked(memory, size);
	return rival;
}

void regions_forget(void)
{
	regions_directory = nullptr;
}
