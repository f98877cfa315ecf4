#include "retainers/roots.h"

#include "os/proc.h"
#include "record/mappings.h"
#include "retainers/handover.h"
#include "retainers/mark.h"
#include "retainers/tls.h"
#include "stack/modules.h"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_INHERITED = 1 << 16, USUAL_STACK = 8 << 20 };

/* A forked child knows nothing of its parent's blocks, which may well point to its own. So all anonymous memory that
 * it began with is a root, though a stale pointer in there can hide a lost block. */
static struct inherited {
	struct iovec *list;
	size_t count;
} inherited;

static void note_inherited(const struct proc_mapping *mapping)
{
	struct dl_find_object found;
	uintptr_t start = mapping->start;

	if (!mapping->is_private_data || mapping->has_file || mapping->is_main_stack ||
	    inherited.count == MOST_INHERITED)
		return;
	if (_dl_find_object((void *)start, &found) == 0) /* its zeroed variables, which may be our own */
		start = (uintptr_t)found.dlfo_map_end;
	if (start < mapping->end)
		inherited.list[inherited.count++] = (struct iovec){ (void *)start, mapping->end - start };
}

void roots_start(bool forked)
{
	if (!forked) {
		tls_start();
		return;
	}
	handover_forget();
	inherited = (struct inherited){ .list = sys_map_unforked(MOST_INHERITED * sizeof(*inherited.list)) };
	if (inherited.list)
		proc_each_mapping(note_inherited);
}

/* Our own variables do not count, nor do those of an allocator that is a library by itself. */
static bool is_the_programs(const struct module *module)
{
	return module && !modules_is_own(module->start) &&
	       (module->record.flags & (RAW_ALLOCATOR | RAW_LIBC)) != RAW_ALLOCATOR;
}

static void mark_segment(const struct module *module, const Elf64_Phdr *segment, const struct paused_thread *thread)
{
	struct root root = { .holder.frame = raw_frame(RAW_TAG_CALL, module->record.number, 0) };

	if (!thread && segment->p_type == PT_LOAD && segment->p_flags & PF_W) {
		root.holder.root = RAW_ROOT_GLOBAL;
		root.holder.frame += segment->p_vaddr;
		root.start = module->bias + segment->p_vaddr;
		root.flags = module->record.flags & RAW_ALLOCATOR ? ROOT_HAS_CHUNKS : 0;
	} else if (thread && segment->p_type == PT_TLS) {
		root.holder.root = RAW_ROOT_TLS;
		root.holder.thread = thread->slot ? thread->slot->thread : 0;
		root.start = tls_block(thread->handle, module->map);
		root.flags = ROOT_MAY_BE_BLOCK;
	}
	if (!root.start)
		return;
	root.end = root.start + segment->p_memsz;
	modules_publish(module->record.number);
	mark_root(&root);
}

static void mark_module(const struct module *module, const struct paused_thread *thread)
{
	for (size_t i = 0; is_the_programs(module) && i < module->segment_count; i++)
		mark_segment(module, &module->segments[i], thread);
}

/* A stopped thread may be half way through loading or unloading an object, or hold the loader's lock. */
static void mark_globals(void)
{
	modules_notice_unloads();
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next) {
		struct dl_find_object found;

		if (_dl_find_object(map->l_ld, &found) == 0 && sys_readable((uintptr_t)found.dlfo_map_start))
			mark_module(modules_find((uintptr_t)map->l_ld), nullptr);
	}
}

static void mark_of_thread(const struct paused_thread *thread, enum raw_root kind, uintptr_t start, uintptr_t end)
{
	mark_root(&(struct root){ .holder = { .root = kind, .thread = thread->slot ? thread->slot->thread : 0 },
				  .start = start,
				  .end = end,
				  .flags = ROOT_MAY_BE_BLOCK });
}

static void mark_thread_locals(const struct paused_thread *thread)
{
	for (uint32_t number = 1; number <= RAW_MAX_MODULES && modules[number]; number++)
		if (modules[number]->map && sys_readable((uintptr_t)modules[number]->segments))
			mark_module(modules[number], thread);
	mark_of_thread(thread, RAW_ROOT_TLS, thread->handle, thread->handle + tls_descriptor_size());
}

/* A thread may be on another stack (a coroutine's, a handler's), which is a block, a mapping or a variable. We cannot
 * tell then how much of its own is in use, and take all. */
static void mark_stack(const struct paused_thread *thread)
{
	const struct walker *walker = thread->slot ? &thread->slot->walker : nullptr;
	bool known = walker && walker->stack_end;
	uintptr_t end = known ? walker->stack_end : thread->handle, sp = thread->registers.value[ARCH_SP];
	uintptr_t start = known ? walker->stack_start : end - USUAL_STACK;

	/* The walker's bounds leave a margin. */
	if (sp < end && end - sp <= (end - start) / 2 * 3)
		start = thread->interrupted ? sp - ARCH_RED_ZONE : sp;
	mark_of_thread(thread, RAW_ROOT_STACK, (uintptr_t)&thread->registers, (uintptr_t)(&thread->registers + 1));
	mark_of_thread(thread, RAW_ROOT_STACK, start, end);
	if (thread->interrupted && !arch_was_in_system_call(thread->interrupted)) {
		uintptr_t vectors = arch_vector_registers(thread->interrupted);

		mark_of_thread(thread, RAW_ROOT_STACK, vectors, vectors + ARCH_VECTOR_BYTES);
	}
}

static void mark_handovers(void)
{
	for (const struct handover *waiting = handover_first(); waiting; waiting = waiting->next)
		mark_of_thread(&(struct paused_thread){}, RAW_ROOT_STACK, (uintptr_t)&waiting->argument,
			       (uintptr_t)(&waiting->argument + 1));
}

/* putenv() and argument parsers store into the arrays that exec made, or into our copy of the environment. */
static void mark_arguments(void)
{
	char **end = environ;

	while (sys_readable((uintptr_t)end) && *end)
		end++;
	mark_root(&(struct root){
		.holder.root = RAW_ROOT_ARGUMENTS, .start = (uintptr_t)environ, .end = (uintptr_t)end });
	mark_root(&(struct root){
		.holder.root = RAW_ROOT_ARGUMENTS, .start = (uintptr_t)proc_arguments(), .end = getauxval(AT_RANDOM) });
}

static void mark_mapping(uintptr_t start, uintptr_t end, uint32_t row)
{
	mark_root(&(struct root){ .holder = { .root = RAW_ROOT_MAPPING, .row = row }, .start = start, .end = end });
}

static void mark_if_copy_of_file(const struct proc_mapping *mapping)
{
	struct dl_find_object found;

	if (mapping->is_private_data && mapping->has_file && _dl_find_object((void *)(mapping->end - 1), &found) != 0 &&
	    _dl_find_object((void *)mapping->start, &found) != 0)
		mark_mapping(mapping->start, mapping->end, 0);
}

/* The loader keeps its pointers where we cannot look: in memory of its own, and in the stacks of ended threads. */
static bool is_the_loaders(uint32_t row)
{
	uint32_t node = row_at(row)->key.node;
	uint64_t frame = node ? ((const struct raw_node *)arena_at(node))->frame : 0;
	const struct module *module = modules[raw_frame_module(frame)];

	return module && module->record.flags & RAW_LOADER;
}

static void mark_inherited(void)
{
	for (const struct iovec *range = inherited.list; range < inherited.list + inherited.count; range++)
		mark_root(&(struct root){ .holder.root = RAW_ROOT_INHERITED,
					  .start = (uintptr_t)range->iov_base,
					  .end = (uintptr_t)range->iov_base + range->iov_len,
					  .flags = ROOT_HAS_CHUNKS });
}

void roots_mark(const struct paused_thread *own)
{
	mark_globals();
	mark_thread_locals(own);
	pause_each(mark_thread_locals);
	mark_onwards();
	mark_stack(own);
	pause_each(mark_stack);
	mark_handovers();
	mark_arguments();
	mark_onwards();
	mappings_each(mark_mapping);
	proc_each_mapping(mark_if_copy_of_file);
	mark_onwards();
	mark_rows(&(struct raw_holder){ .root = RAW_ROOT_LOADER }, is_the_loaders);
	mark_onwards();
	mark_inherited();
}
