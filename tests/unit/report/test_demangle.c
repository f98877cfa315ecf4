#include "unit.h"

#include "base/alloc.h"
#include "base/pattern.h"
#include "symbols/demangle.h"
#include "symbols/reword.h"

#include <sanitizer/lsan_interface.h>
#include <stdio.h>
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

static char *repeated(const char *start, const char *piece, size_t length)
{
	char *text = xmalloc(strlen(start) + length + 1), *end = stpcpy(text, start);

	for (size_t i = 0; i < length / strlen(piece); i++)
		end = stpcpy(end, piece);
	return text;
}

static const struct {
	const char *start, *piece;
	bool may_have_name; /* it is whole before the nesting begins */
} nestings[] = {
	{ "_Z1fI", "J", false }, { "_Z", "Z", false },	    { "_Z", "N1aUl", false },
	{ "_Z1f", "F", true },	 { "_Z1fIX", "ng", false }, { "_RIC1f", "R", false },
};

START_TEST(deep_nesting_does_not_overflow_the_stack)
{
	for (size_t length = 1000; length < 1000000; length *= 2) {
		char *symbol = repeated(nestings[_i].start, nestings[_i].piece, length);
		bool is_rust;
		char *name = demangle_symbol(symbol, &is_rust);

		ck_assert(!name || (nestings[_i].may_have_name && !strcmp(name, "f")));
		free(name);
		free(symbol);
	}
}
END_TEST

START_TEST(many_templates_and_references_do_not_overflow_the_stack)
{
	for (size_t length = 1000; length <= 8000; length *= 2) {
		char *symbol = repeated("_Z1fIiEv", "S_IRT_E", length);
		bool is_rust;
		char *name = demangle_symbol(symbol, &is_rust);

		ck_assert_pstr_ne(after_prefix(name, "f<int>(f<int&>, f<int&>, "), nullptr);
		free(name);
		free(symbol);
	}
}
END_TEST

/* `A, B<A, A>, B<B<A, A>, B<A, A> >, ...`, where A will be the substitution of this number. */
static char *doubling(const char *start, int first, const char *end)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	char text[1024], *out = text + sprintf(text, "%s1A1BIS%c_S%c_E", start, digits[first], digits[first]);

	for (int last = first + 2; digits[last]; last++)
		out += sprintf(out, "S%c_IS%c_S%c_E", digits[first + 1], digits[last], digits[last]);
	return xasprintf("%s%s", text, end);
}

static const struct {
	const char *start, *end, *expected;
	int first;
} runaways[] = {
	{ "_Z1f1X", "", "f", 0 },
	{ "_Z1fIiEv", "Q1CIT_E", "f<int>", 0 }, /* only LLVM reads its parameters */
	{ "_Z1fIJEEvDp1CI", "E", "f<>", 1 },	/* the search for a pack writes nothing */
};

START_TEST(a_name_of_gigabytes_loses_its_parameters)
{
	char *symbol = doubling(runaways[_i].start, runaways[_i].first, runaways[_i].end);
	bool is_rust;

	__lsan_disable(); /* LLVM's buffer is lost */
	for (int round = 0; round < 2; round++)
		ck_assert_pstr_eq(demangle_symbol(symbol, &is_rust), runaways[_i].expected);
	__lsan_enable();
	free(symbol);
}
END_TEST

START_TEST(a_rust_name_of_gigabytes_stays_mangled)
{
	static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
	char symbol[1024] = "_RIC1fTuuE", *path = symbol + strlen("_R");
	bool is_rust;

	/* Each tuple has the last one twice, by its offset less one. */
	for (size_t last = strlen("IC1f"), depth = 0; depth < 60; depth++) {
		char high = digits[(last - 1) / 62], low = digits[(last - 1) % 62];

		last = strlen(path);
		sprintf(path + last, "TB%c%c_B%c%c_EE", high, low, high, low);

		char *name = demangle_symbol(symbol, &is_rust);

		ck_assert(depth > 10 || name);
		ck_assert(depth < 20 || !name);
		free(name);
		path[strlen(path) - 1] = '\0';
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
	tcase_add_loop_test(tests, deep_nesting_does_not_overflow_the_stack, 0, COUNT_OF(nestings));
	tcase_add_test(tests, many_templates_and_references_do_not_overflow_the_stack);
	tcase_add_loop_test(tests, a_name_of_gigabytes_loses_its_parameters, 0, COUNT_OF(runaways));
	tcase_add_test(tests, a_rust_name_of_gigabytes_stays_mangled);
	tcase_add_test(tests, any_text_is_reworded_within_its_bounds);
}
