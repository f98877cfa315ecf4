#include "symbols/locate.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "symbols/debuginfod.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

enum { LONGEST_BUILD_ID = 64 };

struct search {
	struct elf_file *found;
	const struct symbol_options *options;
	struct build_id id;
	bool for_debug;
	uint64_t size, mtime_ns;       /* of a binary with no build id */
	const struct elf_file *binary; /* whose debug file is wanted */
};

/* Archives keep only whole seconds. */
static bool has_mtime(const struct elf_file *file, uint64_t mtime_ns)
{
	return file->mtime_ns == mtime_ns || file->mtime_ns == mtime_ns - mtime_ns % NS_PER_SECOND;
}

/* A debug file has its binary's build id, but not its code. A binary need have no section headers at all. */
static bool has_code(const struct elf_file *file)
{
	GElf_Shdr header;

	return elf_file_section(file, ".dynsym", &header) || elf_file_section(file, ".text", &header) ||
	       !elf_nextscn(file->elf, nullptr);
}

static bool is_wanted(const struct search *search, const struct elf_file *file)
{
	GElf_Shdr header;

	if (!search->for_debug && search->id.size)
		return elf_file_has_build_id(file, search->id) && has_code(file);
	if (!search->for_debug)
		return file->size == search->size && has_mtime(file, search->mtime_ns);
	if (!elf_file_section(file, ".debug_str", &header) && !elf_file_section(file, ".debug_info", &header) &&
	    !elf_file_section(file, ".symtab", &header))
		return false;
	return search->id.size ? elf_file_has_build_id(file, search->id)
			       : elf_file_is_linked_from(file, search->binary);
}

static bool try_path(const struct search *search, const char *path)
{
	if (!elf_file_open(search->found, path))
		return false;
	if (is_wanted(search, search->found))
		return true;
	elf_file_close(search->found);
	errno = ESTALE;
	return false;
}

static bool try_in(const struct search *search, const char *folder, const char *name)
{
	char path[PATH_MAX];

	return snprintf(path, sizeof(path), "%s/%s", folder, name) < PATH_MAX && try_path(search, path);
}

/* An absolute symbolic link under the sysroot means a file under the sysroot, so let the kernel resolve it there. */
static bool try_in_sysroot(const struct search *search, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	char link[PATH_MAX], resolved[PATH_MAX] = "";
	int root = open(search->options->sysroot, O_PATH | O_CLOEXEC);
	int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	bool is_resolved = readlink(link, resolved, sizeof(resolved) - 1) > 0;

	close(fd);
	close(root);
	return (is_resolved && try_path(search, resolved)) || try_in(search, search->options->sysroot, path);
}

/* A path of the profiled machine. */
static bool try_recorded(const struct search *search, const char *path)
{
	return try_path(search, path) || (search->options->sysroot && try_in_sysroot(search, path));
}

static bool try_debug_dirs(const struct search *search, const char *name)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < search->options->debug_dir_count; i++)
		if (try_in(search, search->options->debug_dirs[i], name))
			return true;
	return snprintf(path, sizeof(path), SYSTEM_DEBUG_DIR "/%s", name) < PATH_MAX && try_recorded(search, path);
}

static bool try_build_id(const struct search *search)
{
	char name[sizeof(".build-id//.debug") + 2 * (size_t)LONGEST_BUILD_ID];
	char *out = stpcpy(name, ".build-id/");

	if (!search->id.size || search->id.size > LONGEST_BUILD_ID)
		return false;
	for (size_t i = 0; i < search->id.size; i++)
		out += sprintf(out, i ? "%02x" : "%02x/", search->id.bytes[i]);
	stpcpy(out, search->for_debug ? ".debug" : "");
	return try_debug_dirs(search, name);
}

static bool try_debuginfod(const struct search *search)
{
	char *path = search->options->debuginfod && search->id.size ? debuginfod_fetch(search->id, search->for_debug)
								    : nullptr;
	bool found = path && try_path(search, path);

	free(path);
	return found;
}

/* The places where gdb looks for the file that a binary's .gnu_debuglink names. */
static bool try_beside(const struct search *search, const char *binary_path, const char *name)
{
	int folder_length = (int)(basename(binary_path) - binary_path);
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s%s", folder_length, binary_path, name);
	if (try_recorded(search, path) || try_debug_dirs(search, path))
		return true;
	snprintf(path, sizeof(path), "%.*s.debug/%s", folder_length, binary_path, name);
	return try_recorded(search, path);
}

static bool try_beside_file(const struct search *search, const struct elf_file *file, const char *name)
{
	char real[PATH_MAX];

	return file->path && realpath(file->path, real) && try_beside(search, real, name);
}

bool locate_binary(struct elf_file *found, const struct symbol_options *options, const struct binary_identity *identity)
{
	const struct search search = { .found = found,
				       .options = options,
				       .id = { identity->build_id, identity->build_id_size },
				       .size = identity->file_size,
				       .mtime_ns = identity->file_mtime_ns };

	if (try_recorded(&search, identity->path))
		return true;
	int cause = errno;

	if (try_debug_dirs(&search, basename(identity->path)) || try_debug_dirs(&search, identity->path) ||
	    try_build_id(&search) || try_debuginfod(&search))
		return true;
	errno = cause;
	return false;
}

bool locate_debug_file(struct elf_file *found, const struct symbol_options *options,
		       const struct binary_identity *identity, const struct elf_file *binary)
{
	const struct search search = { .found = found,
				       .options = options,
				       .id = { identity->build_id, identity->build_id_size },
				       .for_debug = true,
				       .binary = binary };
	const char *link = binary->elf ? dwelf_elf_gnu_debuglink(binary->elf, &(GElf_Word){}) : nullptr;
	char named_debug[PATH_MAX];

	if (try_build_id(&search))
		return true;
	if (link && (try_debug_dirs(&search, link) || try_beside(&search, identity->path, link) ||
		     try_beside_file(&search, binary, link)))
		return true;
	snprintf(named_debug, sizeof(named_debug), "%s.debug", basename(identity->path));
	return search.id.size && (try_debug_dirs(&search, named_debug) ||
				  try_debug_dirs(&search, basename(identity->path)) || try_debuginfod(&search));
}

bool locate_shared_debug_file(struct elf_file *found, const struct symbol_options *options,
			      const struct elf_file *referrer, const char *name, struct build_id id)
{
	const struct search search = { .found = found, .options = options, .id = id, .for_debug = true };
	const char *in_debug_dir = strstr(name, ".dwz/") ?: basename(name);

	return (*name == '/' ? try_recorded(&search, name) : try_beside_file(&search, referrer, name)) ||
	       try_build_id(&search) || try_debug_dirs(&search, in_debug_dir) || try_debuginfod(&search);
}
