#include "unit.h"

#include "base/alloc.h"
#include "symbols/demangle.h"
#include "symbols/reword.h"

#include <stdlib.h>
#include <string.h>

static const struct {
	const char *symbol, *expected;
} cases[] = {
	/* Constraints, in each place that they can stand. */
	{ "_ZN3BoxIiE4fillEiQ8copyableIT_E", "Box<int>::fill(int)" },
	{ "_Z1fITkSt8integraliEvT_", "f<int>(int)" },
	{ "_Z1fIiQ1CIT_EEvT_", "f<int>(int)" },
	{ "_Z1fIiEvT_QgtstS0_Li2E", "f<int>(int)" },
	{ "_ZN3BoxIiEF4swapES0_Q1CIT_E", "Box<int>::swap(Box<int>)" },
	{ "_ZZN3BoxIiE4fillEiQ1CIT_EEN5Guard4undoEv", "Box<int>::fill(int)::Guard::undo()" },
	{ "_ZZN3BoxIiE4fillEiQsr1CIT_EE5valueEN5Guard4undoEv", "Box<int>::fill(int)::Guard::undo()" },
	{ "_ZN3BoxIiE4fillEiQsr1CIT_E5value", "Box<int>::fill" },
	/* What only LLVM reads is spelled as libiberty would. */
	{ "_Z1fITk1C1AI1BIiEEEPKcv", "f<A<B<int> > >()" },
	{ "_ZN12_GLOBAL__N_11fITk1CiEEKmv", "(anonymous namespace)::f<int>()" },
	{ "_Z11constrainedITk1CiEvv", "constrained<int>()" },
	{ "_Z1fITk1CiEZ1gvE5Localv", "f<int>()" },
	{ "_ZZ1fITk1CiEvvENKUliE_clEi", "f<int>()::{lambda(int)#1}::operator()(int) const" },
	{ "_ZZ1fITk1CiEvvENKUlvE0_clEv", "f<int>()::{lambda()#2}::operator()() const" },
	{ "_ZltITk1CiEb1A", "operator< <int>(A)" },
	{ "_ZlsITk1CiEb1A", "operator<< <int>(A)" },
	{ "_ZN1AIiEcvmEvQ1CIT_E", "A<int>::operator unsigned long()" },
	{ "_ZThn8_N1AIiE1fEvQ1CIT_E", "non-virtual thunk to A<int>::f()" },
	/* The parts of coroutines. */
	{ "_Z4walki.resume", "walk(int) [coroutine]" },
	{ "_Z4walkITk1CiEvv.destroy", "walk<int>() [coroutine]" },
	{ "_Z4walkP14_Z4walki.Frame.actor", "walk(_Z4walki.Frame*) [coroutine]" },
	{ "_Z5solvei._omp_fn.0", "solve(int) [clone ._omp_fn.0]" },
};

START_TEST(both_demanglers_give_one_form)
{
	bool is_rust;
	char *name = demangle_symbol(cases[_i].symbol, &is_rust);

	ck_assert_pstr_eq(name, cases[_i].expected);
	free(name);
}
END_TEST

START_TEST(a_plain_name_is_not_read_as_a_type)
{
	bool is_rust;

	ck_assert_ptr_null(demangle_symbol("f", &is_rust));
}
END_TEST

START_TEST(deep_nesting_does_not_overflow_the_stack)
{
	for (size_t depth = 1000; depth < 1000000; depth *= 2) {
		char *symbol = xmalloc(depth + sizeof("_Z1fI"));
		bool is_rust;

		memset(stpcpy(symbol, "_Z1fI"), 'J', depth);
		symbol[depth + strlen("_Z1fI")] = '\0';
		ck_assert_ptr_null(demangle_symbol(symbol, &is_rust));
		free(symbol);
	}
}
END_TEST

START_TEST(any_text_is_reworded_within_its_bounds)
{
	static const char *const pieces[] = {
		"<", ">", "(", ")", "::", "'", " ", "0", "x", "operator", "friend ", "'lambda", " requires ", " (.",
	};
	unsigned seed = 1;

	for (int round = 0; round < 20000; round++) {
		char text[256], *end = text;

		for (int count = 1 + rand_r(&seed) % 10; count; count--)
			end = stpcpy(end, pieces[rand_r(&seed) % COUNT_OF(pieces)]);

		char *exact = xstrdup(text), *reworded = reword_llvm(exact);

		if (strstr(reworded, "::'lambda"))
			ck_abort_msg("a lambda is left in %s", text);
		free(reword_symbol(reword_skip_return_type(exact), round % 2));
		free(reworded);
		free(exact);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, both_demanglers_give_one_form, 0, COUNT_OF(cases));
	tcase_add_test(tests, a_plain_name_is_not_read_as_a_type);
	tcase_add_test(tests, deep_nesting_does_not_overflow_the_stack);
	tcase_add_test(tests, any_text_is_reworded_within_its_bounds);
}
