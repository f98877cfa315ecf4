#include "launch/target.h"

#include "base/error.h"

#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's own limits on #! lines. */
enum { SCRIPT_LINE_BYTES = 256, MOST_INTERPRETERS = 5 };

static bool is_runnable(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static bool search_path(const char *program, char path[PATH_MAX])
{
	if (strchr(program, '/'))
		return snprintf(path, PATH_MAX, "%s", program) < PATH_MAX && is_runnable(path);
	for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin";; folder++) {
		const char *end = strchrnul(folder, ':');
		int length = (int)(end - folder);

		if (snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", program) < PATH_MAX &&
		    is_runnable(path))
			return true;
		folder = end;
		if (!*folder)
			return false;
	}
}

/* Replaces the path of a script by that of its interpreter. */
static bool follow_script(char path[PATH_MAX])
{
	char line[SCRIPT_LINE_BYTES] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return false;
	bool script = read(fd, line, sizeof(line) - 1) > 2 && strncmp(line, "#!", 2) == 0;
	const char *interpreter = line + 2 + strspn(line + 2, " \t");

	close(fd);
	if (script)
		snprintf(path, PATH_MAX, "%.*s", (int)strcspn(interpreter, " \t\n"), interpreter);
	return script;
}

/* What would make the kernel run the program in secure-execution mode, or null. */
static const char *gained_privilege(const char *path)
{
	struct stat status;
	struct statvfs mount;

	if (stat(path, &status) != 0 || statvfs(path, &mount) != 0 || (mount.f_flag & ST_NOSUID) ||
	    prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
		return nullptr;
	if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
		return "is setuid";
	if ((status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP) && status.st_gid != getgid())
		return "is setgid";
	if (getuid() != 0 && getxattr(path, "security.capability", nullptr, 0) > 0)
		return "has file capabilities";
	return nullptr;
}

/* The loader itself, run as a program, has no interpreter but has a soname. */
static bool has_soname(Elf *elf, const GElf_Phdr *dynamic)
{
	Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)dynamic->p_offset, dynamic->p_filesz, ELF_T_DYN);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_SONAME)
			return true;
	return false;
}

static bool is_dynamic(Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP || (segment.p_type == PT_DYNAMIC && has_soname(elf, &segment)))
			return true;
	return false;
}

static const char *linking_obstacle(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	const char *obstacle = nullptr;

	if (fd < 0)
		return nullptr;
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, nullptr);

	if (elf_kind(elf) == ELF_K_ELF && gelf_getclass(elf) != ELFCLASS64)
		obstacle = "is a 32-bit program, and the profiler's library is for 64-bit ones";
	else if (elf_kind(elf) == ELF_K_ELF && !is_dynamic(elf))
		obstacle = "is statically linked, so no library can be loaded into it; link it without -static";
	elf_end(elf);
	close(fd);
	return obstacle;
}

bool target_check(const char *program, struct error *err)
{
	char path[PATH_MAX];

	if (!search_path(program, path))
		return true;
	for (int i = 0; i < MOST_INTERPRETERS && follow_script(path); i++)
		;
	const char *obstacle = linking_obstacle(path), *privilege = gained_privilege(path);

	if (obstacle)
		return error_set(err, "cannot profile %s: %s %s", program, path, obstacle);
	if (privilege)
		return error_set(
			err, "cannot profile %s: %s %s, so the loader ignores LD_PRELOAD; profile a plain copy of it",
			program, path, privilege);
	return true;
}
