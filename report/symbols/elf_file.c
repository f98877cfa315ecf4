#include "symbols/elf_file.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <isa-l/crc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool adopt(struct elf_file *file, Elf *elf)
{
	if (elf_kind(elf) != ELF_K_ELF || gelf_getclass(elf) != ELFCLASS64) {
		elf_end(elf);
		return false;
	}
	elf_cntl(elf, ELF_C_FDREAD);
	*file = (struct elf_file){ .elf = elf };
	return true;
}

bool elf_file_open(struct elf_file *file, const char *path)
{
	struct stat status;

	/* The path comes from a profile, and merely opening a device can have effects. */
	if (stat(path, &status) != 0)
		return false;
	errno = ENOEXEC;
	int fd = S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return false;
	bool opened = adopt(file, elf_begin(fd, ELF_C_READ_MMAP, nullptr));

	close(fd);
	errno = ENOEXEC;
	if (!opened)
		return false;
	file->path = xstrdup(path);
	file->size = (uint64_t)status.st_size;
	file->mtime_ns = timespec_ns(status.st_mtim);
	return true;
}

bool elf_file_open_image(struct elf_file *file, void *image, size_t size)
{
	return adopt(file, elf_memory(image, size));
}

/* The section is an ELF file packed with xz, which libdw unpacks only from a file descriptor. */
bool elf_file_open_minidebuginfo(struct elf_file *file, const struct elf_file *container)
{
	GElf_Shdr header;
	Elf_Data *packed = elf_rawdata(elf_file_section(container, ".gnu_debugdata", &header), nullptr);
	int fd = packed ? memfd_create("minidebuginfo", MFD_CLOEXEC) : -1;

	if (fd < 0)
		return false;
	bool opened =
		write(fd, packed->d_buf, packed->d_size) == (ssize_t)packed->d_size && adopt(file, dwelf_elf_begin(fd));

	close(fd);
	return opened;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	free(file->path);
	*file = (struct elf_file){};
}

bool elf_file_has_build_id(const struct elf_file *file, struct build_id id)
{
	const void *bytes;

	return file->elf && id.size && dwelf_elf_gnu_build_id(file->elf, &bytes) == (ssize_t)id.size &&
	       memcmp(bytes, id.bytes, id.size) == 0;
}

bool elf_file_is_linked_from(const struct elf_file *file, const struct elf_file *binary)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(file->elf, &size);
	GElf_Word crc;

	return bytes && binary->elf && dwelf_elf_gnu_debuglink(binary->elf, &crc) &&
	       crc32_gzip_refl(0, (const uint8_t *)bytes, size) == crc;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names) != 0)
		return nullptr;
	for (Elf_Scn *section = nullptr; (section = elf_nextscn(file->elf, section));) {
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    strcmp(elf_strptr(file->elf, names, header->sh_name) ?: "", name) == 0)
			return section;
	}
	return nullptr;
}

const uint8_t *elf_file_bytes_at(const struct elf_file *file, uint64_t address, size_t *available)
{
	size_t size = 0;
	const uint8_t *bytes = (const uint8_t *)elf_rawfile(file->elf, &size);
	GElf_Phdr segment;

	for (int i = 0; bytes && gelf_getphdr(file->elf, i, &segment); i++) {
		uint64_t offset = address - segment.p_vaddr;

		if (segment.p_type == PT_LOAD && offset < segment.p_filesz && segment.p_offset <= size &&
		    segment.p_filesz <= size - segment.p_offset) {
			*available = segment.p_filesz - offset;
			return bytes + segment.p_offset + offset;
		}
	}
	return nullptr;
}
