#include "live/live.h"

#include "base/error.h"
#include "live/run_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000ULL

enum { LONGEST_LABEL = sizeof(((struct raw_mark *)NULL)->label) - 1, BOTH_OFF = RAW_TICKS_OFF | RAW_CENSUS_OFF };

struct delivery {
	const struct control_request *request;
	uint64_t now_ns;
	unsigned running, served;
	int failure; /* an errno */
};

bool control_parse(const char *text, struct control_request *request, struct error *err)
{
	static const char *const actions[] = {
		[CONTROL_START] = "start",
		[CONTROL_STOP] = "stop",
		[CONTROL_CENSUS] = "census",
	};
	const char *label = text + strcspn(text, "=");

	for (size_t i = 0; i < sizeof(actions) / sizeof(*actions); i++) {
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

static uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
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
	*mark = (struct raw_mark){ 0 };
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

static void count_running(const struct run_file *file, void *context)
{
	((struct delivery *)context)->running += file->running;
}

/* The first file keeps the switches for processes yet to start, even after its own has ended. */
static bool is_addressed(const struct run_file *file, const struct control_request *request)
{
	return file->running || (file->first && (request->action == CONTROL_START || request->action == CONTROL_STOP));
}

/* The process changes these words too, so they are changed atomically, through a mapping. */
static void deliver(const struct run_file *file, void *context)
{
	struct delivery *delivery = context;

	if (!is_addressed(file, delivery->request))
		return;

	struct raw_header *header = mmap(NULL, sizeof(*header), PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);

	if (header == MAP_FAILED) {
		delivery->failure = errno;
		return;
	}
	delivery->served += act(file->fd, header, delivery);
	munmap(header, sizeof(*header));
}

bool control_send(const char *path, const struct control_request *request, struct error *err)
{
	struct delivery delivery = { .request = request, .now_ns = monotonic_ns() };

	if (!run_files_visit(path, count_running, &delivery, err))
		return false;
	if (!delivery.running)
		return error_set(err, "%s: the run has ended, so there is nothing to control", path);
	if (!run_files_visit(path, deliver, &delivery, err))
		return false;
	if (delivery.failure)
		return error_set(err, "%s: %s", path, strerror(delivery.failure));
	/* A mark is for the whole run, so one process that takes it is enough. */
	if (!delivery.served)
		return error_set(err, "%s: %d marks are waiting already; the program takes them when it next runs",
				 path, RAW_MAIL_SLOTS);
	return true;
}

static void keep_rank(const struct run_file *file, void *rank)
{
	if (file->first)
		*(int32_t *)rank = file->header.rank;
}

int32_t control_rank_of(const char *path)
{
	int32_t rank = -1;
	struct error err;

	return run_files_visit(path, keep_rank, &rank, &err) ? rank : -1;
}

struct last_image {
	int fd;
	struct raw_header header;
	bool running;
};

/* Each exec starts another file with the same pid. */
static void keep_last_image(const struct run_file *file, void *context)
{
	struct last_image *last = context;

	if (last->fd >= 0) {
		if (last->header.end_kind != RAW_END_EXEC && last->header.end_kind != RAW_END_UNKNOWN)
			return;
		if (file->header.pid != last->header.pid || (file->header.flags & RAW_FORKED) ||
		    file->header.start_monotonic_ns <= last->header.start_monotonic_ns)
			return;
		close(last->fd);
	}
	*last = (struct last_image){ dup(file->fd), file->header, file->running };
}

/* The process last noted the time when it last ran, which may be long before the signal came. Nor could it
 * trim the room that it had kept for growth. */
static bool write_death(const struct last_image *last, int signal_number)
{
	const uint32_t ending[] = { RAW_END_SIGNAL, (uint32_t)signal_number };
	uint64_t elapsed_ns = monotonic_ns() - last->header.start_monotonic_ns;

	return pwrite(last->fd, &elapsed_ns, sizeof(elapsed_ns), offsetof(struct raw_header, latest.time_ns)) > 0 &&
	       pwrite(last->fd, ending, sizeof(ending), offsetof(struct raw_header, end_kind)) > 0 &&
	       ftruncate(last->fd, (off_t)last->header.end) == 0;
}

void control_record_signal(const char *path, int signal_number)
{
	struct last_image last = { .fd = -1 };
	struct error err;

	if (!run_files_visit(path, keep_last_image, &last, &err))
		return;
	if (last.header.end_kind == RAW_END_UNKNOWN && !last.running)
		write_death(&last, signal_number);
	close(last.fd);
}
