/* libunwind, used through its remote interface, because the local one takes the loader's lock.
 * Context: anywhere, holding stack_lock, with signals blocked and on a roomy stack; loading is for ordinary code. */
#ifndef PROF_UNWINDER_H
#define PROF_UNWINDER_H

#include "stack/modules.h"

enum rule_kind {
	RULE_UNKNOWN,
	RULE_SP,      /* the caller's sp is sp + offset */
	RULE_FP,      /* the caller's sp is fp + offset */
	RULE_GUESS,   /* no unwind table: as RULE_FP, if fp looks like a frame pointer */
	RULE_SIGNAL,  /* the return from a signal handler */
	RULE_COMPLEX, /* ask libunwind each time */
	RULE_END,     /* the outermost frame */
};

/* How to get from a frame to its caller's. One word, so that it is read and written whole. */
struct rule {
	int32_t offset;
	int8_t fp_slot; /* where fp was saved, in words from the caller's sp; 0 if it is unchanged */
	uint8_t kind;
	uint16_t module; /* its number, or RULE_OWN */
} __attribute__((aligned(8)));

enum { RULE_OWN = UINT16_MAX };

/* True while libunwind runs for us. Some of its calls must then not reach the kernel: hooks/libunwind.c. */
extern THREAD_LOCAL bool unwinder_running;

int unwinder_sigprocmask(sigset_t *old);

bool unwinder_load(void (*before_first_call)(void));
bool unwinder_ready(void);
void unwinder_after_fork(void);

struct rule unwinder_learn(const struct module *module, uintptr_t pc);

/* The unwind table of the last function that starts at or below `pc`; null if there is none. */
struct unwind_table {
	const void *start;
	uint32_t size;
};

struct unwind_table unwinder_table_of(const struct module *module, uintptr_t pc);

/* Visits the rules of the function at `pc`, from its start and with no gaps, while the visitor gives true. All that are
 * not RULE_SP or RULE_FP come as RULE_COMPLEX. */
typedef bool row_visitor(const struct module *module, uintptr_t start, uintptr_t end, struct rule rule);
void unwinder_each_row(const struct module *module, uintptr_t pc, row_visitor *visit);

/* Reads one word of the program's stack, if it can be read. */
struct stack_reader {
	bool (*read)(struct stack_reader *reader, uintptr_t address, uintptr_t *word);
};

/* Moves `position` to its caller. False if that needs other registers, or fails. */
bool unwinder_step(struct position *position, struct stack_reader *reader);

/* The same with all registers, which it recovers by unwinding from `origin`, an inner frame. */
bool unwinder_step_from(const struct registers *origin, struct position *position, struct stack_reader *reader);

#endif
