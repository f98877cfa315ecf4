/* Finds the auxiliary vector after the end of main's environment, as some language runtimes do. */
#include "hazard.h"

#include <sys/auxv.h>

int main(int count, char **arguments, char **environment)
{
	uint64_t page_size = 0;

	(void)count, (void)arguments;
	while (*environment++)
		continue;
	for (const Elf64_auxv_t *entry = (void *)environment; entry->a_type != AT_NULL; entry++)
		page_size = entry->a_type == AT_PAGESZ ? entry->a_un.a_val : page_size;
	CHECK(page_size == getauxval(AT_PAGESZ), "no auxiliary vector");
	work(0.1);
	return ok();
}
