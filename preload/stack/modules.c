#include "stack/modules.h"

#include "file/arena.h"
#include "os/lasting.h"
#include "os/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/stat.h>

struct lock stack_lock;
BULKY struct module *modules[RAW_MAX_MODULES + 1];
uint32_t modules_generation, modules_unloading;

static struct {
	uint32_t count;
	uintptr_t allocator, vdso;
	const char *directory;
} table;

/* The object being looked at. Static, since a path is too much for some threads' stacks. */
static BULKY union {
	struct module module;
	char room[sizeof(struct module) + PATH_MAX];
} seen;

static bool contains(const struct module *module, uintptr_t address)
{
	return address >= module->start && address < module->end;
}

static void read_build_id(struct module *module, const Elf64_Phdr *segment)
{
	const char *next = (const char *)(module->bias + segment->p_vaddr), *end = next + segment->p_filesz;
	size_t align = segment->p_align == 8 ? 8 : 4;

	while (next + sizeof(Elf64_Nhdr) <= end) {
		const Elf64_Nhdr *note = (const void *)next;
		const char *content = next + round_up(sizeof(*note) + note->n_namesz, align);

		next = content + round_up(note->n_descsz, align);
		if (next <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
		    memcmp(note + 1, "GNU", 4) == 0 && note->n_descsz <= sizeof(module->record.build_id)) {
			module->record.build_id_size = note->n_descsz;
			memcpy(module->record.build_id, content, note->n_descsz);
			module->build_id = content;
		}
	}
}

/* For an executable with gaps, the loader gives the start of a segment rather than of the file. */
static void find_segments(struct module *module, const struct dl_find_object *found)
{
	const Elf64_Ehdr *elf = found->dlfo_map_start;

	if (!found->dlfo_link_map->l_prev) {
		module->segments = (const void *)getauxval(AT_PHDR);
		module->segment_count = getauxval(AT_PHNUM);
	} else if (memcmp(elf->e_ident, ELFMAG, SELFMAG) == 0 && sys_readable((uintptr_t)elf + elf->e_phoff)) {
		module->segments = (const void *)((const char *)elf + elf->e_phoff);
		module->segment_count = elf->e_phnum;
	}
}

static void describe(struct module *module, const struct dl_find_object *found)
{
	const struct link_map *map = found->dlfo_link_map;

	*module = (struct module){ .map = map, .bias = map->l_addr, .eh_frame_hdr = found->dlfo_eh_frame };
	module->start = (uintptr_t)found->dlfo_map_start;
	module->end = (uintptr_t)found->dlfo_map_end;
	find_segments(module, found);
	for (const Elf64_Phdr *segment = module->segments; segment < module->segments + module->segment_count;
	     segment++) {
		if (segment->p_type == PT_NOTE)
			read_build_id(module, segment);
		if (segment->p_type == PT_LOAD) {
			module->start = MIN(module->start, module->bias + segment->p_vaddr);
			module->end = MAX(module->end, module->bias + segment->p_vaddr + segment->p_memsz);
		}
	}
	module->identity = text_hash(map->l_name, strlen(map->l_name),
				     text_hash(module->record.build_id, module->record.build_id_size, 0));
}

static bool read_link(const char *link, char *path)
{
	long length = sys(readlinkat, AT_FDCWD, link, path, PATH_MAX - 1);

	path[MAX(length, 0)] = '\0';
	return length > 0;
}

/* A relative name was relative to a directory that the program may have left since, so ask the kernel. */
static bool path_of_mapping(struct module *module)
{
	const Elf64_Phdr *first = module->segments, *end = first + module->segment_count;
	char buffer[64];
	struct text link = text_in(buffer, sizeof(buffer));

	while (first < end && first->p_type != PT_LOAD)
		first++;
	if (first == end)
		return false;
	text_add(&link, "/proc/self/map_files/");
	text_add_number(&link, module->start & ~(uintptr_t)(ARCH_PAGE - 1), 16);
	text_add(&link, "-");
	text_add_number(&link, round_up(module->start + first->p_filesz, ARCH_PAGE), 16);
	return read_link(buffer, module->path);
}

static void find_path(struct module *module)
{
	const char *name = module->map->l_prev ? module->map->l_name : (const char *)getauxval(AT_EXECFN);
	struct text path = text_in(module->path, PATH_MAX);

	/* Without AT_BASE the loader was run as a command, and is itself the process's executable. */
	if (!module->map->l_prev && getauxval(AT_BASE) && read_link("/proc/self/exe", module->path))
		return;
	if (name[0] != '/' && !contains(module, table.vdso)) {
		if (path_of_mapping(module))
			return;
		text_add(&path, table.directory);
		text_add(&path, "/");
	}
	text_add(&path, name);
}

static void complete(struct module *module)
{
	struct raw_module *record = &module->record;
	struct stat status = {};

	find_path(module);
	if (!record->build_id_size && sys(newfstatat, AT_FDCWD, module->path, &status, 0) == 0) {
		record->file_size = (uint64_t)status.st_size;
		record->file_mtime_ns =
			(uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
	}
	record->load_bias = module->bias;
	record->flags = (module->map->l_prev ? 0 : RAW_EXECUTABLE) |
			(contains(module, _r_debug.r_brk) ? RAW_LOADER : 0) |
			(contains(module, (uintptr_t)gnu_get_libc_version()) ? RAW_LIBC : 0) |
			(contains(module, table.allocator) ? RAW_ALLOCATOR : 0);
}

static struct module *same_file_unloaded(const struct module *wanted)
{
	for (uint32_t number = 1; number <= table.count; number++) {
		struct module *module = modules[number];

		if (!module->map && module->identity == wanted->identity && strcmp(module->path, wanted->path) == 0 &&
		    module->record.file_mtime_ns == wanted->record.file_mtime_ns)
			return module;
	}
	return nullptr;
}

/* Not from the pool, because a forked child keeps its modules. */
static struct module *new_module(const char *path)
{
	struct module *module =
		table.count < RAW_MAX_MODULES ? lasting_take(sizeof(*module) + strlen(path) + 1) : nullptr;

	if (!module)
		return nullptr;
	memcpy(module->path, path, strlen(path) + 1);
	module->record.number = table.count + 1;
	modules[module->record.number] = module;
	PUBLISH(table.count, table.count + 1);
	return module;
}

static struct module *add(struct module *found)
{
	complete(found);

	struct module *module = same_file_unloaded(found);

	if (!module && !(module = new_module(found->path)))
		return nullptr;
	found->record.number = module->record.number;
	found->published = module->published;
	*module = *found;
	return module;
}

static void drop(struct module *module)
{
	module->map = nullptr;
	ADD(modules_generation, 1);
}

static bool is_as_seen(const struct module *module)
{
	return module->map == seen.module.map && module->identity == seen.module.identity &&
	       module->bias == seen.module.bias;
}

/* Another object may have got the same link map and addresses, so only the build id can tell at a glance. */
static bool is_plainly(const struct module *module, const struct dl_find_object *found)
{
	if (module->map != found->dlfo_link_map)
		return false;

	size_t size = module->record.build_id_size;
	bool in_first_page = (uintptr_t)module->build_id - (uintptr_t)found->dlfo_map_start <= ARCH_PAGE - size;

	return !module->map->l_prev || (module->bias == module->map->l_addr && in_first_page &&
					memcmp(module->build_id, module->record.build_id, size) == 0);
}

struct module *modules_find(uintptr_t address)
{
	struct dl_find_object found;

	if (_dl_find_object((void *)address, &found) != 0)
		return nullptr;
	for (uint32_t number = 1; number <= table.count; number++)
		if (is_plainly(modules[number], &found))
			return modules[number];
	describe(&seen.module, &found);
	for (uint32_t number = 1; number <= table.count; number++) {
		struct module *module = modules[number];

		if (!module->map || module->end <= seen.module.start || module->start >= seen.module.end)
			continue;
		if (is_as_seen(module))
			return module;
		drop(module); /* libc unloads some objects without passing through our dlclose */
	}
	return add(&seen.module);
}

static bool is_still_loaded(const struct module *module)
{
	struct dl_find_object found;

	if (_dl_find_object((void *)module->start, &found) != 0 || found.dlfo_link_map != module->map)
		return false;
	if (!modules_are_steady())
		return true;
	describe(&seen.module, &found);
	return is_as_seen(module);
}

void modules_notice_unloads(void)
{
	for (uint32_t number = 1; number <= table.count; number++)
		if (modules[number]->map && !is_still_loaded(modules[number]))
			drop(modules[number]);
}

uint32_t module_access(const struct module *module, uintptr_t address)
{
	uint32_t access = 0, denied = 0;

	for (size_t i = 0; i < module->segment_count; i++) {
		const Elf64_Phdr *segment = &module->segments[i];

		if (address - module->bias - segment->p_vaddr >= segment->p_memsz)
			continue;
		if (segment->p_type == PT_LOAD)
			access = segment->p_flags;
		if (segment->p_type == PT_GNU_RELRO)
			denied = PF_W;
	}
	return access & ~denied;
}

bool modules_is_own(uintptr_t pc)
{
	extern HIDDEN const char own_start[] __asm__("__ehdr_start");
	extern HIDDEN const char own_end[] __asm__("_etext");

	return pc >= (uintptr_t)own_start && pc < (uintptr_t)own_end;
}

uint64_t modules_frame_of(enum raw_tag tag, uintptr_t address)
{
	if (!lock_take(&stack_lock))
		return raw_frame(tag, 0, 0);

	uint64_t frame = module_frame(modules_find(address), tag, address);

	lock_release(&stack_lock);
	return frame;
}

static bool write_record(const struct module *module)
{
	const Elf64_Ehdr *vdso = contains(module, table.vdso) ? (const void *)table.vdso : nullptr;
	struct raw_module record = module->record;

	if (vdso)
		record.image = arena_add_string(vdso, vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize);
	record.path = arena_add_string(module->path, strlen(module->path));
	return record.path && arena_add_record(RAW_MODULE, &record, sizeof(record));
}

void modules_publish(uint32_t number)
{
	struct module *module = modules[number];

	if (!module || LOAD(module->published) || !arena_hold())
		return;
	PUBLISH(module->published, module->published || write_record(module));
	arena_let_go();
}

void modules_start(uintptr_t allocator, const char *directory)
{
	table.allocator = allocator;
	table.directory = directory;
	table.vdso = getauxval(AT_SYSINFO_EHDR);
	modules_frame_of(RAW_TAG_CALL, getauxval(AT_ENTRY)); /* now, before a chroot hides /proc */
}

void modules_after_fork(void)
{
	stack_lock = (struct lock){};
	modules_unloading = 0;
	for (uint32_t number = 1; number <= table.count; number++)
		modules[number]->published = false;
}
