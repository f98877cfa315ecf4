/* Note [Growing the file]
 * We keep no descriptor, and the program may chroot or give up its rights. So the file is made long and sparse in
 * advance, and each new mapping is split off the previous one with mremap(). Only past that sparse tail do we open
 * the file again, by path. A store into a hole on a full disk would be SIGBUS, so pages are populated before use.
 *
 * A file system takes five times as long over single pages as over runs of them. So only a small file is populated page
 * by page, and after that the kernel may read ahead. */
#include "file/arena.h"

#include "os/warn.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>

static constexpr uint64_t SEGMENT = (uint64_t)RAW_REF_UNIT << ARENA_SEGMENT_BITS;
static constexpr uint64_t SPARSE_TAIL = 48ULL << 20;

enum {
	FIRST_RECORDS = 8,
	LARGEST_CHUNK = 32 << 10,
	LARGEST_STEP = 256 << 10,
	RESERVE = 16 << 10,
	SMALL_FILE = 128 << 10,
};

struct raw_header *header;
BULKY char *arena_segments[ARENA_SEGMENTS];

static struct file {
	struct lock lock;
	const char *path;
	dev_t device;
	ino_t inode;
	uint64_t length, populated;
} file;

static THREAD_LOCAL uint32_t holds;

/* Going past RLIMIT_FSIZE would kill the program with SIGXFSZ. */
static uint64_t allowed_length(uint64_t wanted)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	sys(prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
	return MIN(MIN(wanted, limit.rlim_cur), SEGMENT * ARENA_SEGMENTS) & ~(uint64_t)(ARCH_PAGE - 1);
}

static long resize(uint64_t length)
{
	struct stat status = {};
	long fd = sys(openat, AT_FDCWD, file.path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), result = -ESTALE;

	if (fd < 0)
		return fd;
	if (sys(fstat, fd, &status) == 0 && status.st_dev == file.device && status.st_ino == file.inode)
		result = sys(ftruncate, fd, length);
	sys(close, fd);
	if (result == 0)
		file.length = length;
	return result;
}

static long lengthen(uint64_t needed)
{
	uint64_t length = allowed_length(needed + MAX(needed, SPARSE_TAIL));

	return length < needed ? -EFBIG : resize(length);
}

static long adopt_mapping(size_t index, long address)
{
	if (address < 0)
		return address;
	if (!index)
		sys(madvise, address, SEGMENT, MADV_RANDOM);
	sys(madvise, address, SEGMENT, MADV_DONTFORK);
	arena_segments[index] = (char *)address;
	return 0;
}

static long map_segment(size_t index)
{
	const char *last_page = arena_segments[index - 1] + SEGMENT - ARCH_PAGE;
	long address = sys_may_take(SEGMENT) ? sys(mremap, last_page, 0, ARCH_PAGE + SEGMENT, MREMAP_MAYMOVE) : -ENOMEM;

	if (address < 0)
		return address;
	sys(munmap, address, ARCH_PAGE);
	return adopt_mapping(index, address + ARCH_PAGE);
}

static long populate(char *start, size_t size)
{
	long result = sys(madvise, start, size, MADV_POPULATE_WRITE);

	/* Before Linux 5.14: a system call that writes to the page fails where a store would fault. */
	if (result == -EINVAL) {
		result = 0;
		for (char *page = start; page < start + size && result == 0; page += ARCH_PAGE)
			if ((result = sys(clock_gettime, CLOCK_MONOTONIC, page)) == 0)
				memset(page, 0, sizeof(struct timespec));
	}
	return result == -EFAULT ? -ENOSPC : result;
}

static long populate_to(uint64_t end)
{
	while (file.populated < end) {
		size_t index = file.populated / SEGMENT, offset = file.populated % SEGMENT;
		size_t size = MIN(end - file.populated, SEGMENT - offset);
		long result = end > file.length ? lengthen(end) : 0;

		if (result == 0 && !arena_segments[index])
			result = map_segment(index);
		if (file.populated <= SMALL_FILE && end > SMALL_FILE)
			sys(madvise, arena_segments[0], SEGMENT, MADV_NORMAL);
		if (result == 0)
			result = populate(arena_segments[index] + offset, size);
		if (result < 0)
			return result;
		file.populated += size;
		ADD(sys_own_memory, size);
	}
	return 0;
}

/* Stays ahead of need. When that fails, what is left goes to rows, so that known stacks can still be charged. */
static bool make_room(uint64_t end, enum raw_chunk_kind kind)
{
	uint64_t reserve = MIN(end / 2, RESERVE);

	if (!header->full_errno && end + reserve > file.populated) {
		long result = populate_to(round_up(end + reserve + MIN(end / 8, LARGEST_STEP), ARCH_PAGE));

		if (result < 0) {
			header->full_errno = (uint32_t)-result;
			WARN(file.path, " cannot grow: ", warn_reason(result),
			     "; new stacks are charged to their callers");
		}
	}
	return end <= file.populated && (!header->full_errno || kind == RAW_ROW || kind == RAW_THREAD);
}

static struct raw_chunk *place_chunk(enum raw_chunk_kind kind, size_t record_size, uint64_t size)
{
	struct raw_chunk *chunk = arena_at((uint32_t)(header->end / RAW_REF_UNIT));

	*chunk = (struct raw_chunk){ kind, (uint32_t)record_size, (uint32_t)(size - sizeof(*chunk)), 0 };
	PUBLISH(header->end, header->end + size);
	return chunk;
}

/* Whole cache lines, so that two threads never write to one. */
static bool add_chunk(struct series *series, enum raw_chunk_kind kind, size_t record_size, size_t capacity)
{
	uint64_t size = round_up(sizeof(struct raw_chunk) + capacity, ARCH_CACHE_LINE);

	if (!arena_hold())
		return false;

	uint64_t left = SEGMENT - header->end % SEGMENT, padding = left < size ? left : 0;
	bool fits = make_room(header->end + padding + size, kind);

	if (fits) {
		if (padding)
			place_chunk(RAW_PADDING, RAW_REF_UNIT, padding);
		series->first = (uint32_t)((header->end + sizeof(struct raw_chunk)) / RAW_REF_UNIT);
		series->chunk = place_chunk(kind, record_size, size);
	}
	arena_let_go();
	return fits;
}

bool arena_hold(void)
{
	if (!holds && !lock_take(&file.lock))
		return false;
	holds++;
	return true;
}

void arena_let_go(void)
{
	if (!--holds)
		lock_release(&file.lock);
}

bool series_extend(struct series *series, enum raw_chunk_kind kind, size_t record_size)
{
	size_t capacity = FIRST_RECORDS * record_size;

	if (series->chunk && !header->full_errno)
		capacity = MIN(2 * series->chunk->capacity, LARGEST_CHUNK);
	return add_chunk(series, kind, record_size, capacity);
}

static uint32_t add_alone(enum raw_chunk_kind kind, size_t record_size, const void *bytes, size_t length, size_t used)
{
	struct series series;

	if (!add_chunk(&series, kind, record_size, used))
		return 0;
	memcpy(series.chunk + 1, bytes, length);
	PUBLISH(series.chunk->used, (uint32_t)used);
	return series.first;
}

uint32_t arena_add_record(enum raw_chunk_kind kind, const void *record, size_t size)
{
	return add_alone(kind, size, record, size, size);
}

uint32_t arena_add_string(const void *bytes, size_t length)
{
	length = MIN(length, ARENA_LONGEST_STRING);
	return add_alone(RAW_STRING, 1, bytes, length, length + 1);
}

long arena_open(long fd, const char *path)
{
	struct stat status = {};
	uint64_t length = allowed_length(SPARSE_TAIL);
	long result = length ? sys(ftruncate, fd, length) : -EFBIG;

	sys(fstat, fd, &status);
	file = (struct file){ .path = path, .device = status.st_dev, .inode = status.st_ino, .length = length };
	if (result == 0)
		result = adopt_mapping(0, sys(mmap, 0, SEGMENT, PROT_READ | PROT_WRITE, MAP_SHARED, fd));
	if (result == 0)
		result = populate_to(ARCH_PAGE);
	if (result < 0) {
		sys(munmap, arena_segments[0], arena_segments[0] ? SEGMENT : 0);
		arena_forget();
		return result;
	}
	header = arena_at(0);
	header->version = RAW_VERSION;
	header->end = header->header_size = (uint32_t)round_up(sizeof(*header), ARCH_CACHE_LINE);
	memcpy(header->magic, RAW_MAGIC, sizeof(header->magic));
	return 0;
}

void arena_trim(void)
{
	if (!lock_take(&file.lock))
		return;
	if (file.length > file.populated)
		resize(file.populated);
	lock_release(&file.lock);
}

void arena_untrim(void)
{
	if (!lock_take(&file.lock))
		return;
	lengthen(file.populated);
	lock_release(&file.lock);
}

void arena_forget(void)
{
	for (size_t i = 0; i < ARENA_SEGMENTS && arena_segments[i]; i++)
		arena_segments[i] = nullptr;
	file = (struct file){};
	header = nullptr;
}

void arena_pass_to_children(bool pass)
{
	for (size_t i = 0; i < ARENA_SEGMENTS && arena_segments[i]; i++)
		sys(madvise, arena_segments[i], SEGMENT, pass ? MADV_DOFORK : MADV_DONTFORK);
}

void arena_make_private(void)
{
	for (size_t i = 0; i < ARENA_SEGMENTS && arena_segments[i]; i++) {
		char *copy = sys_map(SEGMENT);

		if (!copy)
			return;
		memcpy(copy, arena_segments[i], MIN(file.populated - i * SEGMENT, SEGMENT));
		sys(mremap, copy, SEGMENT, SEGMENT, MREMAP_MAYMOVE | MREMAP_FIXED, arena_segments[i]);
	}
}

uint64_t arena_room_left(void)
{
	return file.populated - MIN(header->end, file.populated);
}

uint64_t arena_size(void)
{
	return file.populated;
}
