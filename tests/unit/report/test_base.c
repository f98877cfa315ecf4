#include <fnmatch.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clean.h"
#include "base/intern.h"
#include "base/pattern.h"
#include "unit.h"

static const struct {
	const char *raw, *text, *word;
} spellings[] = {
	{ "plain-1.0/x", "plain-1.0/x", "plain-1.0/x" },
	{ "", "", "''" },
	{ "two words $HOME", "two words $HOME", "'two words $HOME'" },
	{ "it's a\\b", "it's a\\b", "'it'\\''s a\\b'" },
	{ "'\\\n", "'\\\\n", "$'\\'\\\\\\n'" },
	{ "größe😀", "größe😀", "größe😀" },
	{ "a\n\tb\x1b[2J", "a\\n\\tb\\x1b[2J", "$'a\\n\\tb\\x1b[2J'" },
	{ "\xff\xc3", "\\xff\\xc3", "$'\\xff\\xc3'" },
	{ "\xc0\xaf", "\\xc0\\xaf", "$'\\xc0\\xaf'" },		     /* too long a form of / */
	{ "\xed\xa0\x80", "\\xed\\xa0\\x80", "$'\\xed\\xa0\\x80'" }, /* a surrogate */
	{ "\xc2\x9b", "\\xc2\\x9b", "$'\\xc2\\x9b'" },		     /* starts an escape sequence */
};

START_TEST(names_become_printable_utf8_and_shell_words)
{
	char *text = clean_text(spellings[_i].raw), *again = clean_text(text),
	     *word = clean_shell_word(spellings[_i].raw);

	ck_assert_str_eq(text, spellings[_i].text);
	ck_assert_str_eq(again, text);
	ck_assert(text_is_clean(spellings[_i].raw) == !strcmp(text, spellings[_i].raw));
	ck_assert_str_eq(word, spellings[_i].word);
	free(text);
	free(again);
	free(word);
}
END_TEST

START_TEST(a_map_keeps_every_key_as_it_grows)
{
	struct map map = {};

	ck_assert_uint_eq(map_get(&map, 0), NONE);
	for (uint32_t i = 0; i < 5000; i++)
		ck_assert_uint_eq(map_intern(&map, map_pair(i, 0), i), i);
	map_set(&map, 0, 77);
	for (uint32_t i = 0; i < 5000; i++)
		ck_assert_uint_eq(map_intern(&map, map_pair(i, 0), 1), i ? i : 77);
	ck_assert_uint_eq(map_get(&map, 1), NONE);
	map_free(&map);
}
END_TEST

START_TEST(interned_bytes_differ_by_their_trailing_zeros)
{
	struct interner table = {};
	const char *first = intern_text(&table, "a");

	ck_assert_uint_eq(intern_bytes(&table, "a\0", 2), 1);
	ck_assert_uint_eq(intern_id(&table, ""), 2);
	for (uint64_t i = 0; i < 5000; i++)
		intern_bytes(&table, &i, sizeof(i));
	ck_assert_ptr_eq(intern_text(&table, "a"), first);
	interner_free(&table);
}
END_TEST

START_TEST(a_pattern_matches_what_fnmatch_does)
{
	static const char *const words[] = { "",   "*",	 "a",	  "ab",	  "abc", "a*",	"a*c",
					     "*c", "a?", "a[bc]", "a\\*", "a[",	 "a\\", "b*" };

	for (size_t i = 0; i < COUNT_OF(words); i++)
		for (size_t j = 0; j < COUNT_OF(words); j++)
			ck_assert_msg(pattern_matches(words[i], words[j]) == !fnmatch(words[i], words[j], 0),
				      "%s on %s", words[i], words[j]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, names_become_printable_utf8_and_shell_words, 0,
			    sizeof(spellings) / sizeof(*spellings));
	tcase_add_test(tests, a_pattern_matches_what_fnmatch_does);
	tcase_add_test(tests, a_map_keeps_every_key_as_it_grows);
	tcase_add_test(tests, interned_bytes_differ_by_their_trailing_zeros);
}
