/* The unwind rule of each address seen so far. Readers take no lock.
 * Context: anywhere; learning has the context of stack/unwinder.h. */
#ifndef PROF_RULES_H
#define PROF_RULES_H

#include "os/random.h"
#include "stack/unwinder.h"

/* Stacks end below a function in this section: ours that call main and thread routines. */
#define STACK_ENTRY __attribute__((section("prof_entry"), noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

struct rule_table {
	uint32_t mask, count;
	struct rule_entry {
		uintptr_t pc;
		struct rule rule;
	} __attribute__((aligned(16))) entries[]; /* so that none spans two cache lines */
};

extern HIDDEN struct rule_table *rule_table;

static inline uint32_t rules_hash(uintptr_t pc)
{
	return (uint32_t)(pc * GOLDEN_RATIO >> 40);
}

static inline struct rule rules_find(struct rule_table *table, uintptr_t pc)
{
	struct rule rule = {};

	for (uint32_t index = rules_hash(pc);; index++) {
		const struct rule_entry *entry = &table->entries[index & table->mask];
		uintptr_t held = LOAD(entry->pc);

		if (LIKELY(held == pc)) {
			__atomic_load(&entry->rule, &rule, __ATOMIC_RELAXED);
			return rule;
		}
		if (!held)
			return rule;
	}
}

bool rules_start(void);
struct rule rules_learn(uintptr_t pc);

/* Around dlclose(). These take the lock themselves. */
void rules_begin_unload(void);
void rules_end_unload(void);

#endif
