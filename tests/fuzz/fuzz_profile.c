/* Takes any bytes as a profile, and reports on them in one format, with options that their checksum chooses. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "cli/format_table.h"
#include "symbols/elf_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The linker sends every elf_file_open() here, so that the paths in the input are never opened. */
bool open_no_file(struct elf_file *file, const char *path) __asm__("__wrap_elf_file_open");

bool open_no_file(struct elf_file *file __attribute__((unused)), const char *)
{
	errno = ENOENT;
	return false;
}

static uint64_t pick(uint64_t *choices, uint64_t count)
{
	uint64_t choice = *choices % count;

	*choices /= count;
	return choice;
}

static const struct format *pick_format(uint64_t *choices)
{
	size_t count = 1;

	while (formats[count].name)
		count++;
	return &formats[pick(choices, count)];
}

static struct query pick_query(uint64_t *choices, const struct format *format)
{
	static const char *const patterns[] = { "*1*" };
	struct query query = { .from_ns = 10000000, .to_ns = 30000000 };

	query.metric = pick(choices, METRIC_CHOICES);
	if (!(format->metrics & METRIC_BIT(query.metric)))
		query.metric = format->metrics ? __builtin_ctz(format->metrics) : METRIC_TIME;
	query.by = format->traits & TAKES_BY ? pick(choices, BY_COUNT) : BY_STACK;
	query.ignore = (struct patterns){ patterns, !pick(choices, 4) };
	query.subsume = (struct patterns){ patterns, !pick(choices, 4) };
	query.has_from = !pick(choices, 4);
	query.has_to = !pick(choices, 4);
	query.all = pick(choices, 2);
	query.with_history = query.with_timeline = true;
	return query;
}

static void write_report(const struct profile *profile, const struct format *format, uint64_t *choices)
{
	static const enum view views[] = { VIEW_COSTS, VIEW_BREAKDOWN, VIEW_CALLERS, VIEW_LINES, VIEW_GROWTH };
	struct report report = { .profile = profile, .threshold = -1, .width = 20 + pick(choices, 200) };
	FILE *out = fopen("/dev/null", "w");
	struct error err;

	if (!out)
		abort();
	if (format->traits & TAKES_BASE && !pick(choices, 4))
		report.base = profile;
	else if (format->traits & TAKES_VIEWS)
		report.view = views[pick(choices, sizeof(views) / sizeof(*views))];
	format->write(out, &report, &err);
	fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	/* Most changes that leave a profile readable keep its length, so every byte has a say. */
	uint64_t choices = crc32_z(0, bytes, size) * 0x9e3779b97f4a7c15 >> 16;
	const struct format *format = pick_format(&choices);
	struct query query = pick_query(&choices, format);
	int fd = memfd_create("profile", 0);
	char path[sizeof("/proc/self/fd/2147483647")];
	struct error err;

	if (fd < 0 || write(fd, bytes, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	struct symbolizer *symbolizer = symbolizer_create(&(struct symbol_options){});
	struct profile *profile = profile_load((const char *[]){ path }, 1, &query, symbolizer, &err);

	if (profile && !profile_lacks(profile, query.metric, query.by))
		write_report(profile, format, &choices);
	profile_destroy(profile);
	symbolizer_destroy(symbolizer);
	close(fd);
	return 0;
}
