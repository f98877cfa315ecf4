#include "symbols/name_text.h"

#include <ctype.h>

/* Those whose brackets do not pair, longest first. */
static const char *const operators[] = {
	"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "<", ">", nullptr,
};

bool name_is_word(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

size_t name_match_any(const char *in, const char *end, const char *const *texts)
{
	size_t length = 0;

	while (*texts && !length)
		length = name_match(in, end, *texts++);
	return length;
}

size_t name_token_length(const char *in, const char *end)
{
	const char *after = in;

	if (!name_is_word(*in))
		return name_match(in, end, "->") ? 2 : 1;
	while (after < end && name_is_word(*after))
		after++;
	if ((size_t)(after - in) == name_match(in, end, "operator"))
		after += name_match_any(after, end, operators);
	return (size_t)(after - in);
}

const char *name_skip_until(const char *in, const char *end, const char *stop)
{
	size_t angles = 0, parentheses = 0;

	for (; in < end; in += name_token_length(in, end)) {
		if (!angles && !parentheses && (*in == '>' || *in == ')' || (stop && name_match(in, end, stop))))
			return in;
		if (*in == '(')
			parentheses++;
		else if (*in == ')' && parentheses)
			parentheses--;
		else if (*in == '<' && !parentheses)
			angles++;
		else if (*in == '>' && !parentheses)
			angles--;
	}
	return end;
}

const char *name_skip_brackets(const char *open, const char *end)
{
	char closer = *open == '<' ? '>' : ')';
	const char *in = name_skip_until(open + 1, end, nullptr);

	while (in < end && *in != closer)
		in = name_skip_until(in + 1, end, nullptr);
	return in < end ? in + 1 : end;
}

size_t name_argument_length(const char *argument)
{
	const char *end = name_skip_until(argument, argument + strlen(argument), ",");

	while (end > argument && end[-1] == ' ')
		end--;
	return (size_t)(end - argument);
}
