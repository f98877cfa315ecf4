/* One profile on disk: opening it, and its header. A profile is untrusted, and may be growing. It is read with pread,
 * because touching a hole in a mapping can raise SIGBUS. */
#ifndef PROF_INPUT_H
#define PROF_INPUT_H

#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"
#include "shared/layout.h"

enum { INPUT_HEAD_BYTES = 16384 };

struct input {
	const char *path;
	int fd;
	dev_t device;
	ino_t inode;
	bool running; /* its process is still writing it */
	struct raw_header header;

	/* Only once it has stopped. A run may have thousands of small files, and each then takes one read. */
	uint64_t size;
	size_t head_size;
	char head[INPUT_HEAD_BYTES];
};

/* No counter of a real run comes near 2^56, and many such can be added without overflow. */
static inline bool is_counter(uint64_t value)
{
	return value < 1ULL << 56;
}

static inline bool is_level(int64_t value)
{
	return is_counter((uint64_t)value + (1ULL << 55));
}

bool usage_is_sound(const struct raw_usage *usage);

static inline uint64_t usage_cpu_ns(const struct raw_usage *usage)
{
	return usage->user_ns + usage->system_ns;
}

/* Fails, naming the file and the cause, unless it has a whole header of a version that we read. Keeps `path`. */
[[nodiscard]] bool input_open(struct input *in, const char *path, struct error *err);
[[nodiscard]] bool input_open_to_change(struct input *in, const char *path,
					struct error *err); /* of our own version alone */
void input_close(struct input *in);

/* Returns how many bytes there were; the rest of the buffer is left alone. */
size_t input_read(const struct input *in, uint64_t offset, void *buffer, size_t size);

uint64_t input_size(const struct input *in); /* of the file, now */
uint64_t input_end(const struct input *in);  /* of its last chunk, now, as the header has it */

#endif
