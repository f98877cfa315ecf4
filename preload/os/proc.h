/* What the kernel knows of this process.
 * Context: anywhere. */
#ifndef PROF_PROC_H
#define PROF_PROC_H

#include "shared/layout.h"

/* The arguments and environment as exec passed them, even before libc has been set up. */
char **proc_arguments(void);
char **proc_environment(void);

/* Null if it is not set. Not getenv(): libc may not be set up yet, and bash has one of its own. */
const char *proc_variable(const char *name);
const char *proc_variable_in(char *const *list, const char *name);    /* `list` may be null */
const char *proc_value_if_named(const char *entry, const char *name); /* `entry` is NAME=VALUE */

void proc_usage(struct raw_usage *usage); /* all but the time */
bool proc_resident(uint64_t *all, uint64_t *files);
bool proc_thread_is_gone(uint32_t tid);
bool proc_thread_has_ended(uint32_t tid);		 /* or is a main thread that waits for the others to end */
bool proc_thread_holds_signal(uint32_t tid, int number); /* pending, or blocked as in its handler */

struct proc_mapping {
	uintptr_t start, end;
	bool is_private_data; /* readable, writable and not shared */
	bool has_file, is_main_stack;
};

/* These visit nothing where /proc cannot be read. One thread at a time. */
void proc_each_thread(void (*visit)(uint32_t tid));
void proc_each_mapping(void (*visit)(const struct proc_mapping *mapping));

#endif
