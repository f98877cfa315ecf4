#include "live/live.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "read/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>

enum { LONGEST_LABEL = sizeof(((struct raw_mark *)nullptr)->label) - 1, BOTH_OFF = RAW_TICKS_OFF | RAW_CENSUS_OFF };

struct delivery {
	const struct control_request *request;
	uint64_t now_ns;
	unsigned served;
};

bool control_parse(const char *text, struct control_request *request, struct error *err)
{
	static const char *const actions[] = {
		[CONTROL_START] = "start",
		[CONTROL_STOP] = "stop",
		[CONTROL_CENSUS] = "census",
	};
	const char *label = text + strcspn(text, "=");

	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		if (strcasecmp(text, actions[i]) == 0) {
			*request = (struct control_request){ .action = i };
			return true;
		}
	}
	if (label - text != strlen("mark") || strncasecmp(text, "mark", strlen("mark")) != 0)
		return error_set(err, "--control %s: expected start, stop, census or mark=LABEL", text);
	if (!*label || !*++label)
		return error_set(err, "--control mark needs a label: mark=LABEL");
	if (strlen(label) > LONGEST_LABEL)
		return error_set(err, "--control mark: a label has at most %d bytes", LONGEST_LABEL);
	*request = (struct control_request){ .action = CONTROL_MARK, .label = label };
	return true;
}

/* The record lock keeps other senders out until the file is closed, and is apart from the process's flock(). */
static bool post_mark(int fd, struct raw_header *header, const struct delivery *delivery)
{
	struct raw_control *control = &header->control;
	struct flock lock = { .l_type = F_WRLCK, .l_start = offsetof(struct raw_header, control), .l_len = 1 };

	fcntl(fd, F_SETLKW, &lock);

	uint32_t sent = __atomic_load_n(&control->mail_sent, __ATOMIC_ACQUIRE);
	struct raw_mark *mark = &control->mail[sent % RAW_MAIL_SLOTS];

	if (sent - __atomic_load_n(&control->mail_taken, __ATOMIC_ACQUIRE) >= RAW_MAIL_SLOTS)
		return false;
	*mark = (struct raw_mark){};
	if (delivery->now_ns > header->start_monotonic_ns)
		mark->time_ns = delivery->now_ns - header->start_monotonic_ns;
	memcpy(mark->label, delivery->request->label, strnlen(delivery->request->label, LONGEST_LABEL));
	__atomic_store_n(&control->mail_sent, sent + 1, __ATOMIC_RELEASE);
	return true;
}

static bool act(int fd, struct raw_header *header, const struct delivery *delivery)
{
	switch (delivery->request->action) {
	case CONTROL_START:
		__atomic_fetch_and(&header->control.switches, ~(uint32_t)BOTH_OFF, __ATOMIC_RELEASE);
		return true;
	case CONTROL_STOP:
		__atomic_fetch_or(&header->control.switches, BOTH_OFF, __ATOMIC_RELEASE);
		return true;
	case CONTROL_CENSUS:
		__atomic_fetch_add(&header->control.census_requests, 1, __ATOMIC_RELEASE);
		return true;
	case CONTROL_MARK:
		return post_mark(fd, header, delivery);
	}
	return false;
}

static bool is_running(const struct catalog *catalog)
{
	vec_each(source, &catalog->sources)
		if (source->running)
			return true;
	return false;
}

/* The first file keeps the switches for processes yet to start, even after its own has ended. */
static bool is_addressed(const struct source *source, const struct control_request *request)
{
	return source->running ||
	       (source->named && (request->action == CONTROL_START || request->action == CONTROL_STOP));
}

/* The process changes these words too, so they are changed atomically, through a mapping. */
static bool deliver(const char *path, struct delivery *delivery, struct error *err)
{
	struct input in;

	if (!input_open_to_change(&in, path, err))
		return false;

	struct raw_header *header = mmap(nullptr, sizeof(*header), PROT_READ | PROT_WRITE, MAP_SHARED, in.fd, 0);

	if (header == MAP_FAILED) {
		error_set(err, "%s: %s", path, strerror(errno));
	} else {
		delivery->served += act(in.fd, header, delivery);
		munmap(header, sizeof(*header));
	}
	input_close(&in);
	return header != MAP_FAILED;
}

/* To the run's first file, or to the others. One that fails does not keep it from the rest. */
static bool deliver_to(bool first, const char *path, struct delivery *delivery, struct error *err)
{
	struct catalog catalog;
	bool listed = catalog_build(&catalog, &path, 1, err), delivered = true;

	if (listed && first && !is_running(&catalog))
		listed = error_set(err, "%s: the run has ended, so there is nothing to control", path);
	vec_each(source, &catalog.sources)
		if (listed && source->named == first && is_addressed(source, delivery->request))
			delivered &= deliver(source->path, delivery, err);
	catalog_free(&catalog);
	return listed && delivered;
}

bool control_send(const char *path, const struct control_request *request, struct error *err)
{
	struct delivery delivery = { .request = request, .now_ns = monotonic_ns() };

	/* The others are listed afresh, as one that began meanwhile has taken the first file's old switches. */
	if (!deliver_to(true, path, &delivery, err) || !deliver_to(false, path, &delivery, err))
		return false;
	/* A mark is for the whole run, so one process that takes it is enough. */
	if (request->action == CONTROL_MARK && !delivery.served)
		return error_set(err, "%s: %d marks are waiting already; the program takes them when it next runs",
				 path, RAW_MAIL_SLOTS);
	return true;
}
