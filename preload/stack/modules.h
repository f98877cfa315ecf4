/* The loaded ELF objects that stacks have touched. One file keeps one number, wherever and however often it is loaded.
 * Context: anywhere, holding stack_lock unless it says otherwise. */
#ifndef PROF_MODULES_H
#define PROF_MODULES_H

#include "os/lock.h"
#include "shared/layout.h"

#include <link.h>

struct module {
	uintptr_t bias;
	const struct link_map *map; /* null once unloaded */
	uintptr_t start, end;
	const unsigned char *eh_frame_hdr;
	const Elf64_Phdr *segments;
	size_t segment_count;
	const char *build_id; /* where it is loaded, or null */
	uint64_t identity;
	bool published;
	struct raw_module record;
	char path[];
};

/* Guards the module table, the rule table's writers, and libunwind. */
extern HIDDEN struct lock stack_lock;

extern HIDDEN struct module *modules[RAW_MAX_MODULES + 1];

/* Goes up whenever an address may have changed its meaning. */
extern HIDDEN uint32_t modules_generation;

/* Calls to dlclose() under way. The loader unmaps an object before it forgets it, so while this or the loader says
 * that one is going, only a module that is on the current stack may be looked at. */
extern HIDDEN uint32_t modules_unloading;

static inline bool modules_are_steady(void)
{
	return !LOAD(modules_unloading) && LOAD(_r_debug.r_state) == RT_CONSISTENT;
}

/* Context: ordinary. `allocator` is any address in the allocator's code. */
void modules_start(uintptr_t allocator, const char *directory);

struct module *modules_find(uintptr_t address); /* null for an address in no module */
void modules_notice_unloads(void);

/* PF_* flags of the segment at `address`, without PF_W where relocation has left it read-only; 0 in none. */
uint32_t module_access(const struct module *module, uintptr_t address);

static inline uint64_t module_frame(const struct module *module, enum raw_tag tag, uintptr_t address)
{
	return module ? raw_frame(tag, module->record.number, address - module->bias) : raw_frame(tag, 0, address);
}

/* These are called without the lock. */
bool modules_is_own(uintptr_t pc);
uint64_t modules_frame_of(enum raw_tag tag, uintptr_t address);
void modules_publish(uint32_t number); /* writes the module to the profile, once */
void modules_after_fork(void);

#endif
