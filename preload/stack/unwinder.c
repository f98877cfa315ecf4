/* Note [Learning a rule]
 * We let libunwind step one made-up frame. Its sp and fp are marks that no real address has, and reading near a mark
 * gives back the address that was read, with a tag. The registers afterwards spell out the rule: the new sp is a mark
 * plus an offset, and the new pc and fp tell which slots they came from. */
#include "stack/unwinder.h"

#include "os/warn.h"

#include <dlfcn.h>
#include <errno.h>
#include <libunwind.h>
#include <string.h>
#include <sys/param.h>

static constexpr uint64_t SP_MARK = 0x1100000000000000ULL;
static constexpr uint64_t FP_MARK = 0x1200000000000000ULL;
static constexpr uint64_t READ_TAG = 0x4000000000000000ULL;
#define QUOTE(name) #name
#define SYMBOL(name) QUOTE(name)

enum { LARGEST_FRAME = 1 << 30, MOST_STEPS = 4096, EH_SDATA4_DATAREL = 0x3b, EH_UDATA4 = 0x03, EH_SIZE_MASK = 0x07 };

THREAD_LOCAL bool unwinder_running;

static struct {
	typeof(unw_init_remote) *init_remote;
	typeof(unw_step) *step;
	typeof(unw_get_reg) *get_reg;
	typeof(unw_reg_states_iterate) *each_state;
	typeof(unw_apply_reg_state) *apply_state;
	int (*search_table)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int, void *);
	unw_addr_space_t space;
	bool in_own_lock;
} library;

struct target {
	struct registers registers;
	uint32_t known; /* a bit for each register that may be read */
	const struct module *module;
	uintptr_t start, size;	     /* the module's, at hand for each byte that libunwind reads */
	struct stack_reader *reader; /* null for a made-up frame */
	bool read_table;
	uintptr_t function_end; /* 0 if no unwind table describes the pc */
};

struct eh_frame_hdr {
	uint8_t version, frame_encoding, count_encoding, table_encoding;
	int32_t frame;
	uint32_t count;
	int32_t table[][2];
};

/* libunwind would search the index through access_mem(), a byte at a time, which is a third of a step's cost. */
static const int32_t *entry_for(const struct module *module, uintptr_t pc)
{
	const struct eh_frame_hdr *index = module ? (const void *)module->eh_frame_hdr : nullptr;

	if (!index || (index->frame_encoding & EH_SIZE_MASK) != EH_UDATA4 || index->count_encoding != EH_UDATA4 ||
	    index->table_encoding != EH_SDATA4_DATAREL || !index->count)
		return nullptr;

	const int32_t (*first)[2] = index->table;

	for (uint32_t count = index->count; count > 1; count -= count / 2) {
		uint32_t half = count / 2, quarter = (count - half) / 2;

		__builtin_prefetch(first + quarter);
		__builtin_prefetch(first + half + quarter);
		first += (uintptr_t)index + first[half][0] <= pc ? half : 0;
	}
	return (uintptr_t)index + first[0][0] <= pc ? *first : nullptr;
}

struct unwind_table unwinder_table_of(const struct module *module, uintptr_t pc)
{
	const int32_t *entry = entry_for(module, pc);
	struct unwind_table table = { entry ? module->eh_frame_hdr + entry[1] : nullptr, 0 };

	if (entry && (uintptr_t)table.start - module->start < module->end - module->start)
		memcpy(&table.size, table.start, sizeof(table.size));
	return table;
}

static void enter_module(struct target *target, const struct module *module)
{
	target->module = module;
	target->start = module ? module->start : 0;
	target->size = module ? module->end - module->start : 0;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t pc, unw_proc_info_t *info, int whole, void *argument)
{
	struct target *target = argument;

	if (pc - target->start >= target->size)
		enter_module(target, modules_find(pc));

	const int32_t *entry = entry_for(target->module, pc);

	if (!entry) /* any error but UNW_ENOINFO, on which libunwind would start guessing */
		return -UNW_EINVAL;

	unw_dyn_info_t table = { .start_ip = target->module->start,
				 .end_ip = target->module->end,
				 .format = UNW_INFO_FORMAT_REMOTE_TABLE };

	table.u.rti.segbase = (uintptr_t)target->module->eh_frame_hdr;
	table.u.rti.table_data = (uintptr_t)entry;
	table.u.rti.table_len = 1; /* in words, and an entry is one */
	target->function_end = library.search_table(space, pc, &table, info, whole, argument) == 0 ? info->end_ip : 0;
	return target->function_end ? 0 : -UNW_EINVAL;
}

static int access_mem(unw_addr_space_t, unw_word_t address, unw_word_t *word, int, void *argument)
{
	struct target *target = argument;

	if (LIKELY(address - target->start < target->size)) {
		target->read_table = true;
		memcpy(word, (const void *)address, sizeof(*word));
		return 0;
	}
	if (target->reader)
		return target->reader->read(target->reader, address, word) ? 0 : -UNW_EINVAL;
	*word = address | READ_TAG;
	return 0;
}

static int access_reg(unw_addr_space_t, unw_regnum_t number, unw_word_t *word, int, void *argument)
{
	const struct target *target = argument;

	if (number < 0 || number >= ARCH_REGISTERS || !(target->known >> number & 1))
		return -UNW_EBADREG;
	*word = target->registers.value[number];
	return 0;
}

static void put_unwind_info(unw_addr_space_t, unw_proc_info_t *, void *)
{
}

static int no_dynamic_info(unw_addr_space_t, unw_word_t *address, void *)
{
	*address = 0;
	return -UNW_ENOINFO;
}

static struct target target_at(struct position position, struct stack_reader *reader)
{
	struct target target = { .known = 1 << ARCH_PC | 1 << ARCH_SP | 1 << ARCH_FP, .reader = reader };

	target.registers.value[ARCH_PC] = position.pc;
	target.registers.value[ARCH_SP] = position.sp;
	target.registers.value[ARCH_FP] = position.fp;
	return target;
}

/* libunwind maps memory for itself, which may fail. Gives what leave_library() needs. */
static int enter_library(void)
{
	unwinder_running = true;
	return errno;
}

static void leave_library(int error)
{
	unwinder_running = false;
	errno = error;
}

static bool read_position(unw_cursor_t *cursor, struct position *position)
{
	return library.get_reg(cursor, UNW_REG_IP, &position->pc) >= 0 &&
	       library.get_reg(cursor, UNW_REG_SP, &position->sp) >= 0 &&
	       library.get_reg(cursor, ARCH_FP, &position->fp) >= 0;
}

/* Positive for a step made, zero at the outermost frame. The pc that it gives is a return address. */
static int step(unw_cursor_t *cursor, struct position *position)
{
	int result = library.step(cursor);

	return result > 0 && !read_position(cursor, position) ? -1 : result;
}

/* Steps from the target's registers until it has left the frame whose sp is position->sp. */
static int step_past(struct target *target, struct position *position)
{
	struct position reached = { .sp = target->registers.value[ARCH_SP] };
	unw_cursor_t cursor;
	bool last = false;
	int error = enter_library();
	int result = library.init_remote(&cursor, library.space, target) < 0 ? -1 : 1;

	for (int steps = 0; result > 0 && !last; steps++) {
		last = reached.sp == position->sp;
		result = steps < MOST_STEPS ? step(&cursor, &reached) : -1;
	}
	leave_library(error);
	if (result > 0)
		*position = reached;
	return result;
}

static struct rule spell_rule(struct position after)
{
	bool by_fp = after.sp - FP_MARK < LARGEST_FRAME;
	uint64_t offset = after.sp - (by_fp ? FP_MARK : SP_MARK);
	int64_t fp_slot = after.fp == FP_MARK ? 0 : (int64_t)((after.fp ^ READ_TAG) - after.sp);

	if (offset >= LARGEST_FRAME || after.pc != ((after.sp + ARCH_RETURN_SLOT) | READ_TAG) || fp_slot % 8 != 0 ||
	    fp_slot > 0 || fp_slot / 8 < INT8_MIN)
		return (struct rule){ .kind = RULE_COMPLEX };
	return (struct rule){ .kind = by_fp ? RULE_FP : RULE_SP,
			      .offset = (int32_t)offset,
			      .fp_slot = (int8_t)(fp_slot / 8) };
}

static struct target made_up_frame(const struct module *module, uintptr_t pc)
{
	struct target target = target_at((struct position){ .pc = pc, .sp = SP_MARK, .fp = FP_MARK }, nullptr);

	enter_module(&target, module);
	return target;
}

struct rule unwinder_learn(const struct module *module, uintptr_t pc)
{
	struct position position = { .sp = SP_MARK };
	struct target target = made_up_frame(module, pc);
	int result = step_past(&target, &position);

	if (!target.function_end)
		return (struct rule){ .kind = RULE_GUESS };
	if (result == 0)
		return (struct rule){ .kind = RULE_END };

	struct rule rule = result < 0 ? (struct rule){ .kind = RULE_COMPLEX } : spell_rule(position);

	if (rule.kind == RULE_COMPLEX && arch_is_signal_return(pc + 1))
		rule.kind = RULE_SIGNAL;
	return rule;
}

struct tour {
	unw_cursor_t start;
	struct target *target;
	row_visitor *visit;
	uintptr_t reached;
};

/* A state that goes back to the table has an expression. That may depend on the pc, as a PLT's does. */
static int visit_state(void *argument, void *state, size_t, unw_word_t start, unw_word_t end)
{
	struct tour *tour = argument;
	unw_cursor_t cursor = tour->start;
	struct position after;
	struct rule rule = { .kind = RULE_COMPLEX };

	if (tour->reached && start != tour->reached)
		return -UNW_ESTOPUNWIND;
	tour->reached = MIN(end, tour->target->function_end);
	tour->target->read_table = false;
	if (library.apply_state(&cursor, state) > 0 && read_position(&cursor, &after) && !tour->target->read_table)
		rule = spell_rule(after);
	return tour->visit(tour->target->module, start, tour->reached, rule) ? 0 : -UNW_ESTOPUNWIND;
}

void unwinder_each_row(const struct module *module, uintptr_t pc, row_visitor *visit)
{
	struct target target = made_up_frame(module, pc);
	struct tour tour = { .target = &target, .visit = visit };
	int error = enter_library();

	if (library.init_remote(&tour.start, library.space, &target) >= 0) {
		unw_cursor_t cursor = tour.start;

		library.each_state(&cursor, visit_state, &tour);
	}
	leave_library(error);
}

static bool step_to_call(struct target *target, struct position *position)
{
	if (step_past(target, position) <= 0)
		return false;
	position->pc--;
	return true;
}

bool unwinder_step(struct position *position, struct stack_reader *reader)
{
	struct target target = target_at(*position, reader);

	return step_to_call(&target, position);
}

bool unwinder_step_from(const struct registers *origin, struct position *position, struct stack_reader *reader)
{
	struct target target = { .registers = *origin, .known = (1U << ARCH_REGISTERS) - 1, .reader = reader };

	return step_to_call(&target, position);
}

/* libunwind masks signals around each of its locks, saving the old mask first. Ours are blocked already. */
int unwinder_sigprocmask(sigset_t *old)
{
	PUBLISH(library.in_own_lock, old != nullptr);
	return 0;
}

/* RTLD_LOCAL, since in the global scope libunwind would take over C++ exceptions. A new address space has no cache,
 * and libunwind sets itself up at the first step, which a short process never takes. */
bool unwinder_load(void (*before_first_call)(void))
{
	unw_accessors_t accessors = { .find_proc_info = find_proc_info,
				      .put_unwind_info = put_unwind_info,
				      .get_dyn_info_list_addr = no_dynamic_info,
				      .access_mem = access_mem,
				      .access_reg = access_reg };
	void *handle = dlopen(ARCH_LIBUNWIND, RTLD_NOW | RTLD_LOCAL);

	if (!handle) {
		WARN(dlerror(), "; stacks will be short (install libunwind)");
		return false;
	}

	typeof(unw_create_addr_space) *create = dlsym(handle, SYMBOL(unw_create_addr_space));

	library.init_remote = dlsym(handle, SYMBOL(unw_init_remote));
	library.step = dlsym(handle, SYMBOL(unw_step));
	library.get_reg = dlsym(handle, SYMBOL(unw_get_reg));
	library.each_state = dlsym(handle, SYMBOL(unw_reg_states_iterate));
	library.apply_state = dlsym(handle, SYMBOL(unw_apply_reg_state));
	library.search_table = dlsym(handle, SYMBOL(UNW_OBJ(dwarf_search_unwind_table)));
	before_first_call();
	PUBLISH(library.space, create(&accessors, 0));
	return unwinder_ready();
}

bool unwinder_ready(void)
{
	return LOAD(library.space) != nullptr;
}

void unwinder_after_fork(void)
{
	/* A thread that the child lacks holds one of libunwind's locks. Known rules still serve. */
	if (library.in_own_lock)
		library.space = nullptr;
}
