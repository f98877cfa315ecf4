/* Builds a string in the caller's buffer, without stdio. What does not fit is dropped, and `cut` says so.
 * Context: anywhere. */
#ifndef PROF_TEXT_H
#define PROF_TEXT_H

#include <stddef.h>
#include <stdint.h>

struct text {
	char *start;
	size_t length, size;
	bool cut;
};

struct text text_in(char *buffer, size_t size);
void text_add(struct text *text, const char *string);
void text_add_part(struct text *text, const char *string, size_t length);
void text_add_number(struct text *text, uint64_t number, unsigned base);

/* Reads digits and returns what follows them. */
const char *text_read_number(const char *digits, unsigned base, uint64_t *number);

uint64_t text_hash(const void *bytes, size_t length, uint64_t seed);

#endif
