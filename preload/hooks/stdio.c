/* stdio reads and writes by calls inside libc, which no export can stand in for. But it reaches them through tables of
 * functions, so under --waits we put ours in those tables. */
#include "hooks/io.h"

#include <stdio.h>
#include <sys/mman.h>

typedef ssize_t transfer_function(FILE *stream, void *data, ssize_t size);

/* Neighbours in each of libc's tables for a stream on a descriptor. */
struct transfers {
	transfer_function *read, *write;
};

static struct transfers libc;

static ssize_t stream_read(FILE *stream, void *data, ssize_t size)
{
	transfer_function *real = libc.read;
	const char *call = "stdio read";

	return TIMED_TRANSFER(RAW_WAIT_READ, WAIT_INSIDE_LIBC, stream->_fileno, (stream, data, size), received);
}

static ssize_t stream_write(FILE *stream, void *data, ssize_t size)
{
	transfer_function *real = libc.write;
	const char *call = "stdio write";

	return TIMED_TRANSFER(RAW_WAIT_WRITE, WAIT_INSIDE_LIBC, stream->_fileno, (stream, data, size), sent);
}

static const Elf64_Phdr *segment_at(const struct dl_phdr_info *object, uint32_t type, const void *address)
{
	for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++)
		if (segment->p_type == type &&
		    (uintptr_t)address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return segment;
	return nullptr;
}

/* The loader seals only the whole pages of the RELRO segment. */
static void replace(const struct dl_phdr_info *object, transfer_function **entry, transfer_function *ours)
{
	char *page = (char *)entry - (uintptr_t)entry % ARCH_PAGE;
	bool sealed = segment_at(object, PT_GNU_RELRO, page + ARCH_PAGE - 1);

	if (sealed && sys(mprotect, page, ARCH_PAGE, PROT_READ | PROT_WRITE) < 0)
		return;
	PUBLISH(*entry, ours);
	if (sealed)
		sys(mprotect, page, ARCH_PAGE, PROT_READ);
}

/* popen's table has no symbol, so we search the segment of one that has. */
static int replace_in(struct dl_phdr_info *object, size_t, void *known_table)
{
	const Elf64_Phdr *segment = segment_at(object, PT_LOAD, known_table);

	if (!segment || !(segment->p_flags & PF_W))
		return segment != nullptr;

	transfer_function **words = (void *)round_up(object->dlpi_addr + segment->p_vaddr, sizeof(*words));

	for (size_t i = 0; i + 2 < segment->p_filesz / sizeof(*words); i++) {
		if (words[i] == libc.read && words[i + 1] == libc.write) {
			replace(object, &words[i], stream_read);
			replace(object, &words[i + 1], stream_write);
		}
	}
	return 1;
}

[[gnu::constructor]] static void watch_streams(void)
{
	if (!guest_enter())
		return;
	if (settings.options.waits) {
		libc = (struct transfers){ next_find("_IO_file_read"), next_find("_IO_file_write") };
		if (libc.read && libc.write)
			dl_iterate_phdr(replace_in, next_find("_IO_file_jumps"));
	}
	guest_leave();
}
