#include "stack/outlines.h"

#include "os/random.h"

#include <string.h>

enum { FUNCTION_BITS = 8, MOST_ROWS = 1 << 14, FEW_RULES = 128 };

/* In units of what libunwind spends on a byte of a function's table. */
enum { COST_OF_ASKING = 100, COST_OF_A_BYTE_OUTLINED = 6 };

struct function {
	const void *table;
	uint32_t spent; /* on single addresses */
	uint16_t first_row, end_row;
};

/* A row lasts until the next one starts. A function's last row marks its end. */
struct row {
	uint32_t start; /* from the module's */
	int32_t offset : 22;
	int32_t fp_slot : 8;
	uint32_t kind : 2; /* RULE_UNKNOWN for a rule that is not simple, or does not fit */
};

static uint32_t asked, generation, row_count;

static BULKY struct {
	struct function functions[1 << FUNCTION_BITS];
	struct row rows[MOST_ROWS];
} known;

static void forget_all(void)
{
	memset(known.functions, 0, sizeof(known.functions));
	row_count = 0;
	generation = modules_generation;
}

static bool add_row(const struct module *module, uintptr_t start, uintptr_t end, struct rule rule)
{
	struct row row = { (uint32_t)(start - module->start), rule.offset, rule.fp_slot, rule.kind };

	if (row_count + 2 > MOST_ROWS || end - module->start > UINT32_MAX)
		return false;
	if ((rule.kind != RULE_SP && rule.kind != RULE_FP) || row.offset != rule.offset)
		row.kind = RULE_UNKNOWN;
	known.rows[row_count++] = row;
	known.rows[row_count] = (struct row){ .start = (uint32_t)(end - module->start) };
	return true;
}

static void outline(struct function *function, const struct module *module, uintptr_t pc, struct unwind_table table)
{
	if (row_count + table.size / 2 >= MOST_ROWS) /* a row takes two bytes or more */
		forget_all();

	uint32_t first = row_count;

	unwinder_each_row(module, pc, add_row);
	row_count += row_count > first;
	*function = (struct function){ table.start, 0, (uint16_t)first, (uint16_t)row_count };
}

static struct rule rule_at(const struct function *function, uintptr_t offset)
{
	const struct row *row = &known.rows[function->first_row];

	for (uint32_t count = function->end_row - function->first_row; count > 1; count -= count / 2)
		row += row[count / 2].start <= offset ? count / 2 : 0;
	return (struct rule){ .offset = row->offset, .fp_slot = (int8_t)row->fp_slot, .kind = row->kind };
}

/* A function is outlined once its single addresses have cost as much as that will. A short process is spared the
 * page faults. */
struct rule outlines_learn(const struct module *module, uintptr_t pc)
{
	if (++asked <= FEW_RULES)
		return unwinder_learn(module, pc);
	if (generation != modules_generation)
		forget_all();

	struct unwind_table table = unwinder_table_of(module, pc);
	struct function *function = &known.functions[(uintptr_t)table.start * GOLDEN_RATIO >> (64 - FUNCTION_BITS)];

	if (function->table != table.start)
		*function = (struct function){ .table = table.start };
	if (function->first_row == function->end_row) {
		if (function->spent > COST_OF_ASKING + (uint64_t)COST_OF_A_BYTE_OUTLINED * table.size)
			outline(function, module, pc, table);
		function->spent += COST_OF_ASKING + table.size / 2;
	}

	struct rule rule = {};

	if (function->first_row != function->end_row)
		rule = rule_at(function, pc - module->start);
	return rule.kind ? rule : unwinder_learn(module, pc);
}
