/* Writes JSON as it comes, since a profile is too large and too deep to build as one jansson value. The stream places
 * the commas. Each `key` is a plain word, or null inside an array and at the top. */
#ifndef PROF_STREAM_H
#define PROF_STREAM_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

struct stream {
	FILE *out;
	bool in_html; /* no string may close the script element around it */
	bool after_value;
};

void stream_open(struct stream *stream, const char *key, char bracket);
void stream_close(struct stream *stream, char bracket);
void stream_integer(struct stream *stream, const char *key, int64_t value);
void stream_word(struct stream *stream, const char *key, const char *word); /* needs no escapes */
void stream_text(struct stream *stream, const char *key, const char *text); /* clean text, or null for null */
void stream_value(struct stream *stream, const char *key, json_t *value);   /* releases the value */
void stream_members(struct stream *stream, json_t *object);		    /* adds them to the open object; likewise */

/* An array with `statement` run for each `index` below `count`. */
#define stream_array(stream, key, index, count, statement)                                                             \
	do {                                                                                                           \
		stream_open(stream, key, '[');                                                                         \
		for (size_t(index) = 0; (index) < (count); (index)++)                                                  \
			(statement);                                                                                   \
		stream_close(stream, ']');                                                                             \
	} while (0)

#define stream_integers(stream, key, index, count, value)                                                              \
	stream_array(stream, key, index, count, stream_integer(stream, nullptr, value))
#define stream_texts(stream, key, index, count, text)                                                                  \
	stream_array(stream, key, index, count, stream_text(stream, nullptr, text))

#endif
