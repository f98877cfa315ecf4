#include "stack/rules.h"

#include "os/lasting.h"
#include "stack/outlines.h"

enum { FIRST_SIZE = 256, LARGE_SIZE = 1 << 14 };

extern HIDDEN const char entry_start[] __asm__("__start_prof_entry");
extern HIDDEN const char entry_end[] __asm__("__stop_prof_entry");

struct rule_table *rule_table;

static uint32_t checked_generation;
static uintptr_t coroutine_exit;

/* Keeps the section in being wherever this file is linked. */
static STACK_ENTRY __attribute__((used)) void anchor(void)
{
}

static struct rule_table *new_table(uint32_t size)
{
	size_t bytes = sizeof(struct rule_table) + size * sizeof(struct rule_entry);
	struct rule_table *table = lasting_take(bytes);

	if (table) {
		table->mask = size - 1;
		ADD(sys_own_memory, bytes);
	}
	return table;
}

static void store(struct rule_table *table, uintptr_t pc, struct rule rule)
{
	struct rule_entry *entry;
	uint32_t index = rules_hash(pc);

	do
		entry = &table->entries[index++ & table->mask];
	while (entry->pc && entry->pc != pc);
	table->count += !entry->pc;
	__atomic_store(&entry->rule, &rule, __ATOMIC_RELAXED);
	PUBLISH(entry->pc, pc);
}

/* A small table is kept sparse, so that a lookup is one probe. In a large one the cache miss is the cost.
 * Those still reading the old table find nothing in it, and come to learn the rule again. */
static bool make_room(void)
{
	struct rule_table *old = rule_table;
	uint32_t size = old->mask + 1;

	if (old->count < size / (size < LARGE_SIZE ? 3 : 2))
		return true;

	struct rule_table *larger = new_table(size * (size < LARGE_SIZE ? 4 : 2));

	if (!larger)
		return false;
	for (uint32_t i = 0; i < size; i++)
		if (old->entries[i].rule.module)
			store(larger, old->entries[i].pc, old->entries[i].rule);
	PUBLISH(rule_table, larger);
	ADD(sys_own_memory, -lasting_clear(old->entries, size * sizeof(*old->entries)));
	return true;
}

static void drop_stale_rules(void)
{
	if (checked_generation == modules_generation)
		return;
	for (struct rule_entry *entry = rule_table->entries; entry <= rule_table->entries + rule_table->mask; entry++)
		if (entry->rule.module && entry->rule.module != RULE_OWN && !modules[entry->rule.module]->map)
			store(rule_table, entry->pc, (struct rule){});
	checked_generation = ADD(modules_generation, 1);
}

struct rule rules_learn(uintptr_t pc)
{
	const struct module *module = modules_find(pc);
	struct rule rule = { .kind = RULE_END };

	drop_stale_rules();
	if (!module) /* generated code comes and goes, so it is not remembered */
		return (struct rule){ .kind = RULE_GUESS };
	if (pc + 1 == coroutine_exit || (pc >= (uintptr_t)entry_start && pc < (uintptr_t)entry_end)) {
		rule.module = RULE_OWN;
	} else {
		rule = unwinder_ready() ? outlines_learn(module, pc) : (struct rule){};
		rule.module = modules_is_own(pc) ? RULE_OWN : (uint16_t)module->record.number;
	}
	if (rule.kind == RULE_GUESS && module->record.flags & RAW_LOADER) /* the process's entry has no unwind table */
		rule.kind = RULE_END;
	if (make_room()) /* until libunwind is loaded, just the module */
		store(rule_table, pc, rule);
	return rule;
}

void rules_begin_unload(void)
{
	ADD(modules_unloading, 1);
	if (lock_take(&stack_lock)) /* waits for whoever is reading a module now */
		lock_release(&stack_lock);
}

void rules_end_unload(void)
{
	ADD(modules_unloading, -1);
	if (!lock_take(&stack_lock))
		return;
	modules_notice_unloads();
	drop_stale_rules();
	lock_release(&stack_lock);
}

bool rules_start(void)
{
	coroutine_exit = arch_coroutine_exit();
	rule_table = new_table(FIRST_SIZE);
	return rule_table != nullptr;
}
