#include "launch/death.h"

#include "base/clock.h"
#include "read/catalog.h"

#include <sys/wait.h>
#include <unistd.h>

/* Each exec starts another file with the same pid. */
static const struct source *last_image(const struct catalog *catalog)
{
	const struct source *last = nullptr;

	vec_each(source, &catalog->sources) {
		bool may_go_on = last && last->end_kind == RAW_END_EXEC;

		if (source->named || (may_go_on && source->pid == last->pid && !(source->flags & RAW_FORKED)))
			last = source;
	}
	return last;
}

/* The process last noted the time when it last ran, which may be long before it ended. Nor could it
 * trim the room that it had kept for growth. */
static bool write_death(const struct input *in, int status)
{
	const uint32_t ending[] = { WIFSIGNALED(status) ? RAW_END_SIGNAL : RAW_END_UNSEEN_EXIT,
				    WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) };
	uint64_t elapsed_ns = monotonic_ns() - in->header.start_monotonic_ns;

	return pwrite(in->fd, &elapsed_ns, sizeof(elapsed_ns), offsetof(struct raw_header, latest.time_ns)) > 0 &&
	       pwrite(in->fd, ending, sizeof(ending), offsetof(struct raw_header, end_kind)) > 0 &&
	       ftruncate(in->fd, (off_t)in->header.end) == 0;
}

void death_record(const char *path, int status)
{
	struct catalog catalog;
	struct input in;
	struct error err;
	const struct source *last = catalog_build(&catalog, &path, 1, &err) ? last_image(&catalog) : nullptr;

	if (last && input_open_to_change(&in, last->path, &err)) {
		if (in.header.end_kind == RAW_END_UNKNOWN && !in.running)
			write_death(&in, status);
		input_close(&in);
	}
	catalog_free(&catalog);
}
