#include "fixture.h"
#include "stack/outlines.h"

#include <stdlib.h>

enum { EACH_BYTE = 4096, STRIDE = 61 };

static void nothing(void)
{
}

static bool agrees(const struct module *module, uintptr_t pc)
{
	struct rule outlined = outlines_learn(module, pc), learned = unwinder_learn(module, pc);

	return outlined.kind == learned.kind && outlined.offset == learned.offset &&
	       outlined.fp_slot == learned.fp_slot;
}

/* Code begins with the PLT, whose one rule is an expression of the pc. */
START_TEST(an_outline_gives_what_asking_for_each_address_gives)
{
	modules_start((uintptr_t)malloc, "/");
	ck_assert(unwinder_load(nothing));

	const struct module *libc = modules_find((uintptr_t)qsort);
	uintptr_t start = libc->start;
	size_t simple = 0;

	while (!(module_access(libc, start) & PF_X))
		start += ARCH_PAGE;
	for (uintptr_t pc = start; module_access(libc, pc) & PF_X; pc += pc - start < EACH_BYTE ? 1 : STRIDE) {
		REQUIRE(agrees(libc, pc));
		simple += unwinder_learn(libc, pc).kind == RULE_SP;
	}
	ck_assert_uint_gt(simple, 5000);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, an_outline_gives_what_asking_for_each_address_gives);
}
