#include "os/text.h"

#include <string.h>

static const char digit_names[] = "0123456789abcdef";

struct text text_in(char *buffer, size_t size)
{
	buffer[0] = '\0';
	return (struct text){ .start = buffer, .size = size };
}

void text_add_part(struct text *text, const char *string, size_t length)
{
	if (length >= text->size - text->length) {
		length = text->size - text->length - 1;
		text->cut = true;
	}
	memcpy(text->start + text->length, string, length);
	text->length += length;
	text->start[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
	text_add_part(text, string, strlen(string));
}

void text_add_number(struct text *text, uint64_t number, unsigned base)
{
	char digits[20], *end = digits + sizeof(digits), *first = end;

	do
		*--first = digit_names[number % base];
	while (number /= base);
	text_add_part(text, first, (size_t)(end - first));
}

const char *text_read_number(const char *digits, unsigned base, uint64_t *number)
{
	*number = 0;
	for (const char *name; (name = memchr(digit_names, *digits, base)); digits++)
		*number = *number * base + (uint64_t)(name - digit_names);
	return digits;
}

/* FNV-1a */
uint64_t text_hash(const void *bytes, size_t length, uint64_t seed)
{
	uint64_t hash = seed ^ 0xcbf29ce484222325;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
	return hash;
}
