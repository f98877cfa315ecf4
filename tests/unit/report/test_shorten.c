#include "unit.h"

#include "base/alloc.h"
#include "symbols/shorten.h"

#include <stdlib.h>
#include <string.h>

#define STRING "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"

static const struct {
	const char *full;
	struct name_detail detail;
	const char *expected;
} cases[] = {
	{ "std::vector<int, std::allocator<int> >::push_back(int&&)", { 0, false }, "std::vector::push_back" },
	{ "std::vector<int, std::allocator<int> >::push_back(int&&)",
	  { 1, true },
	  "std::vector<int>::push_back(int&&)" },
	{ "f<std::pair<int, " STRING " > >(long)", { 1, false }, "f<std::pair>" },
	{ "f<std::pair<int, " STRING " > >(long)", { 2, false }, "f<std::pair<int, std::string>>" },
	{ "f<int, , void>(int)", { 1, false }, "f<int, void>" },
	{ "f<, int, , , void, >(int)", { 1, false }, "f<int, void>" },
	{ "Handle::operator void (Handle::*)()() const", { 0, false }, "Handle::operator void" },
	{ "<<app::Dfa<_>>::union::Queue>::push", { 0, false }, "app::Dfa::union::Queue::push" },
	{ "<<app::Id>::parse::Visitor as serde::Visitor>::visit", { 0, false }, "app::Id::parse::Visitor::visit" },
	{ "<u8 as <[_]>::to_vec_in::Convert>::to_vec", { 0, false }, "[_]::to_vec_in::Convert::to_vec" },
	{ "<[<app::Id>::sort::Key]>::sort", { 0, false }, "[app::Id::sort::Key]::sort" },
	{ STRING "::size() const", { 0, false }, "std::string::size" },
	{ "(anonymous namespace)::name[abi:cxx11](void (*)(int)) const &", { 0, false }, "name" },
	{ "std::operator<< <std::char_traits<char> >(std::ostream&, char)", { 0, false }, "std::operator<<" },
	{ "Box<int>::operator>(Box<int> const&) const", { 0, false }, "Box::operator>" },
	{ "Box<int>::operator->() const", { 0, false }, "Box::operator->" },
	{ "Box<int>::operator()(int)", { 0, false }, "Box::operator()" },
	{ "operator new[](unsigned long)", { 0, false }, "operator new[]" },
	{ "Flag<((1)>(2))>::get()", { 0, false }, "Flag::get" },
	{ "main::{lambda(int)#2}::operator()(int) const", { 0, false }, "main::{lambda#2}" },
	{ "operator delete(void*)@plt", { 0, false }, "operator delete@plt" },
	{ "<alloc::vec::Vec<u8> as core::ops::Drop>::drop", { 0, false }, "alloc::vec::Vec::drop" },
	{ "<app::Id as core::fmt::Debug>::fmt", { 0, true }, "<app::Id as core::fmt::Debug>::fmt" },
	{ "<&T as core::fmt::Display>::fmt", { 0, false }, "core::fmt::Display::fmt" },
	{ "core::slice::<impl [T]>::sort", { 0, false }, "core::slice::sort" },
	{ "app::apply::<fn(u8) -> u8>::{closure#0}", { 0, false }, "app::apply::{closure#0}" },
};

START_TEST(names_keep_the_detail_that_is_asked_for)
{
	char name[256];

	name_shorten(cases[_i].full, strlen(cases[_i].full), cases[_i].detail, name);
	ck_assert_str_eq(name, cases[_i].expected);
}
END_TEST

START_TEST(any_text_fits_its_own_length_and_stays_a_name)
{
	static const char *const pieces[] = {
		"<",	 ">", "(", ")",	     "::", " as ", "operator", ", ",	       "std::less<",
		"[abi:", "}", "x", " const", "->", STRING, " ",	       "::operator()", "["
	};
	unsigned seed = 1;

	for (int round = 0; round < 20000; round++) {
		char text[1024], *end = text;

		for (int count = 1 + rand_r(&seed) % 10; count; count--)
			end = stpcpy(end, pieces[rand_r(&seed) % COUNT_OF(pieces)]);

		size_t length = (size_t)(end - text);
		char *unterminated = memcpy(xmalloc(length), text, length), *name = xmalloc(length + 1);

		name_shorten(unterminated, length, (struct name_detail){ round % 3, round % 2 }, name);
		if (!*name)
			ck_abort_msg("nothing is left of %s", text);
		free(unterminated);
		free(name);
	}
}
END_TEST

START_TEST(only_a_compilers_suffix_is_cut_from_a_symbol)
{
	ck_assert_uint_eq(name_stem_length("parse.isra.0.cold"), strlen("parse"));
	ck_assert_uint_eq(name_stem_length("memcpy@@GLIBC_2.14"), strlen("memcpy"));
	ck_assert_uint_eq(name_stem_length("main.coldStart"), strlen("main.coldStart"));
	ck_assert_uint_eq(name_stem_length("solve._omp_fn.1"), strlen("solve._omp_fn.1"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, names_keep_the_detail_that_is_asked_for, 0, COUNT_OF(cases));
	tcase_add_test(tests, any_text_fits_its_own_length_and_stays_a_name);
	tcase_add_test(tests, only_a_compilers_suffix_is_cut_from_a_symbol);
}
