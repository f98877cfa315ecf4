#include "formats/stream.h"

static void put_quoted(FILE *out, const char *word)
{
	putc_unlocked('"', out);
	while (*word)
		putc_unlocked(*word++, out);
	putc_unlocked('"', out);
}

static void begin_value(struct stream *stream, const char *key)
{
	if (stream->after_value)
		putc_unlocked(',', stream->out);
	stream->after_value = true;
	if (!key)
		return;
	put_quoted(stream->out, key);
	putc_unlocked(':', stream->out);
}

void stream_open(struct stream *stream, const char *key, char bracket)
{
	begin_value(stream, key);
	putc_unlocked(bracket, stream->out);
	stream->after_value = false;
}

void stream_close(struct stream *stream, char bracket)
{
	putc_unlocked(bracket, stream->out);
	stream->after_value = true;
}

/* Most of a large file is integers, and fprintf would take most of the time. */
void stream_integer(struct stream *stream, const char *key, int64_t value)
{
	char digits[20];
	size_t count = 0;

	begin_value(stream, key);
	if (value < 0)
		putc_unlocked('-', stream->out);
	for (uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value; rest || !count; rest /= 10)
		digits[count++] = '0' + rest % 10;
	while (count)
		putc_unlocked(digits[--count], stream->out);
}

void stream_word(struct stream *stream, const char *key, const char *word)
{
	begin_value(stream, key);
	put_quoted(stream->out, word);
}

static int put_dumped(const char *text, size_t size, void *context)
{
	const struct stream *stream = context;

	for (size_t i = 0; i < size; i++) {
		if (text[i] == '<' && stream->in_html)
			fputs_unlocked("\\u003c", stream->out);
		else
			putc_unlocked(text[i], stream->out);
	}
	return 0;
}

static void dump(struct stream *stream, const char *key, json_t *value, size_t flags)
{
	begin_value(stream, key);
	json_dump_callback(value, put_dumped, stream, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) | flags);
	json_decref(value);
}

void stream_value(struct stream *stream, const char *key, json_t *value)
{
	dump(stream, key, value, 0);
}

void stream_members(struct stream *stream, json_t *object)
{
	dump(stream, nullptr, object, JSON_EMBED);
}

void stream_text(struct stream *stream, const char *key, const char *text)
{
	stream_value(stream, key, text ? json_string(text) : json_null());
}
