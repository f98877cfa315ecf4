#include "symbols/reword.h"

#include "base/alloc.h"
#include "base/vec.h"
#include "symbols/name_text.h"

#include <stdio.h>

#define CLAUSE " requires "

/* gcc's, and then clang's in the words of each demangler. */
static const char *const coroutine_parts[] = {
	" [clone .actor]",   " [clone .destroy]", " [clone .resume]",
	" [clone .cleanup]", " (.actor)",	  " (.destroy)",
	" (.resume)",	     " (.cleanup)",	  nullptr,
};

static const char *const clone_marks[] = { " [clone ", " (.", nullptr };

/* Of a trait in a constraint. Any other member of a bracket is taken to be the local name. */
static const char *const trait_members[] = { "::value", "::__value", nullptr };

static const char *next_piece(const char *in, const char *end)
{
	return *in == '<' || *in == '(' ? name_skip_brackets(in, end) : in + name_token_length(in, end);
}

static const char *find_outside_brackets(const char *in, const char *end, const char *const *texts)
{
	while (in < end && !name_match_any(in, end, texts))
		in = next_piece(in, end);
	return in;
}

static const char *end_of_local_clause(const char *in, const char *end)
{
	bool is_whole = false; /* the operand before `in` */

	for (size_t length; in < end; in = length ? in + length : next_piece(in, end)) {
		length = name_match_any(in, end, trait_members);
		if (is_whole && !length && name_match(in, end, "::"))
			break;
		is_whole = length || strchr("<(}", *in);
	}
	return in;
}

char *reword_symbol(const char *name, bool is_local)
{
	const char *end = name + strlen(name), *clone = name;

	while (clone < end && !name_match_any(clone, end, clone_marks))
		clone = strchrnul(clone + 1, ' ');

	const char *clause = find_outside_brackets(name, clone, (const char *const[]){ CLAUSE, nullptr });
	const char *rest = is_local && clause < clone ? end_of_local_clause(clause, clone) : clone;

	return xasprintf("%.*s%.*s%s", (int)(clause - name), name, (int)(clone - rest), rest,
			 name_match_any(clone, end, coroutine_parts) ? COROUTINE_MARK : clone);
}

/* A lambda whose parameters are being copied. */
struct lambda {
	const char *end;
	unsigned long number;
};

/* `'lambda'(int)` is `{lambda(int)#1}`, and `'lambda0'<typename $T>($T)` is `{lambda<typename $T>($T)#2}`. Returns
 * where its brackets start. */
static const char *read_lambda(const char *in, const char *end, struct lambda *lambda)
{
	char *quote;
	unsigned long index = strtoul(in, &quote, 10);
	const char *brackets = quote + (*quote == '\'');

	lambda->number = quote == in ? 1 : index + 2;
	lambda->end = find_outside_brackets(brackets, end, (const char *const[]){ "(", nullptr });
	if (lambda->end < end)
		lambda->end = name_skip_brackets(lambda->end, end);
	return brackets;
}

/* `operator<<int>` is `operator<` and its argument. */
static size_t llvm_token_length(const char *in, const char *end)
{
	size_t length = name_token_length(in, end);

	return length - (name_match(in, end, "operator<<") && name_is_word(in[length]));
}

char *reword_llvm(const char *name)
{
	VEC(struct lambda) lambdas = {};
	VEC(char) text = {};
	const char *in = name, *end = name + strlen(name);

	while (in < end || lambdas.count) {
		char number[sizeof("#18446744073709551615}")];
		const char *piece = in;
		size_t length;

		if (lambdas.count && in >= vec_last(&lambdas)->end) {
			length = (size_t)sprintf(number, "#%lu}", lambdas.items[--lambdas.count].number);
			piece = number;
		} else if ((length = name_match(in, end, "'lambda"))) {
			vec_push(&lambdas, (struct lambda){});
			in = read_lambda(in + length, end, vec_last(&lambdas));
			piece = "{lambda";
		} else if ((length = name_match(in, end, "friend ")) && in > name && in[-1] == ':') {
			in += length;
			continue;
		} else {
			length = llvm_token_length(in, end);
			in += length;
		}
		if ((*piece == '>' || *piece == '<') && text.count && *vec_last(&text) == *piece)
			vec_push(&text, ' ');
		while (length--)
			vec_push(&text, *piece++);
	}
	vec_free(&lambdas);
	vec_push(&text, '\0');
	return text.items;
}

static bool is_word_at(const char *in, const char *end, const char *word)
{
	return name_match(in, end, word) && !name_is_word(in[strlen(word)]);
}

static bool starts_name(const char *in, const char *end)
{
	if (name_is_word(*in))
		return !is_word_at(in, end, "const") && !is_word_at(in, end, "volatile");
	return name_match(in, end, "(anonymous namespace)");
}

/* It ends at the last space that a name follows. Only an operator's own name and a clause may have more of them. */
const char *reword_skip_return_type(const char *name)
{
	const char *start = name, *end = name + strlen(name);

	for (const char *in = name; in < end; in = next_piece(in, end)) {
		if (is_word_at(in, end, "operator") || name_match(in, end, CLAUSE))
			break;
		if (*in == ' ' && starts_name(in + 1, end))
			start = in + 1;
	}
	return start;
}
