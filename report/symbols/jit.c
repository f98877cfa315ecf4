/* Reads /tmp/perf-PID.map, where runtimes list the code that they generate: `START SIZE name`, in hexadecimal. */
#include "symbols/binary.h"

#include "base/clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* File times come from a coarse clock, and archives round them down. */
static bool is_from_this_process(const struct stat *status, uint64_t start_unix_ns)
{
	return (uint64_t)status->st_mtim.tv_sec + 1 >= start_unix_ns / NS_PER_SECOND;
}

static const char *map_in(const struct binary *binary, const char *folder)
{
	const char *path = symbolizer_format(binary->symbolizer, "%s/perf-%u.map", folder, binary->jit.pid);
	struct stat status;

	if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return nullptr;
	return is_from_this_process(&status, binary->jit.start_unix_ns) ? path : nullptr;
}

static const char *find_map(const struct binary *binary)
{
	const struct symbol_options *options = &binary->symbolizer->options;
	const char *path = nullptr;

	for (size_t i = 0; i < options->debug_dir_count && !path; i++)
		path = map_in(binary, options->debug_dirs[i]);
	return path ?: map_in(binary, symbolizer_format(binary->symbolizer, "%s/tmp", options->sysroot ?: ""));
}

static void add_line(struct binary *binary, char *line)
{
	char *rest;
	uint64_t start = strtoull(line, &rest, 16), size = strtoull(rest, &rest, 16);
	const char *name = rest + strspn(rest, " \t");

	rest[strcspn(rest, "\r\n")] = '\0'; // NOLINT(clang-analyzer-security.ArrayBound): within the string
	if (name > rest && *name)
		ranges_add(&binary->jit.code, start, start + size,
			   map_pair((uint32_t)binary->jit.code.count, intern_id(&binary->symbolizer->texts, name)));
}

/* The map of a running process grows, and its last line may not be whole yet. */
static void read_new_lines(struct binary *binary)
{
	struct jit_map *jit = &binary->jit;
	size_t capacity = 0, before = jit->code.count;
	char *line = nullptr;

	jit->path = jit->path ?: find_map(binary);

	FILE *map = jit->path ? fopen(jit->path, "re") : nullptr;

	if (!map)
		return;
	fseek(map, jit->bytes_read, SEEK_SET);
	for (ssize_t length; (length = getline(&line, &capacity, map)) > 0 && line[length - 1] == '\n';) {
		jit->bytes_read += length;
		add_line(binary, line);
	}
	if (jit->code.count > before)
		ranges_sort(&jit->code);
	free(line);
	fclose(map);
}

/* Where code was replaced, the last line counts. */
const char *jit_name_at(struct binary *binary, uint64_t address)
{
	const struct ranges *code = &binary->jit.code;
	const struct range *latest = nullptr;

	if (!ranges_find(code, address))
		read_new_lines(binary);
	for (const struct range *range = ranges_find(code, address); range;
	     range = ranges_find_next(code, address, range))
		if (!latest || range->value > latest->value)
			latest = range;
	return latest ? interned_text(&binary->symbolizer->texts, (uint32_t)latest->value) : nullptr;
}
