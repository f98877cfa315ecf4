#include "fixture.h"

#include "file/arena.h"
#include "os/warn.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

void fixture_open_profile(uint64_t limit)
{
	int fd = memfd_create("profile", 0);

	warn_start(true);
	if (limit)
		ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limit, limit }), 0);
	ck_assert_int_eq(arena_open(fd, ""), 0);
}

size_t fixture_each_record(enum raw_chunk_kind kind, void (*visit)(const void *, void *), void *context)
{
	size_t count = 0;

	for (uint64_t offset = header->header_size; offset < header->end;) {
		const struct raw_chunk *chunk = arena_at(offset / RAW_REF_UNIT);

		REQUIRE(chunk->used <= chunk->capacity && chunk->used % chunk->record_size == 0);
		for (uint32_t at = 0; chunk->kind == kind && at < chunk->used; at += chunk->record_size, count++)
			if (visit)
				visit((const char *)(chunk + 1) + at, context);
		offset += sizeof(*chunk) + chunk->capacity;
	}
	return count;
}

void fixture_in_threads(void *(*work)(void *))
{
	pthread_t threads[THREADS];

	for (uintptr_t i = 0; i < THREADS; i++)
		ck_assert_int_eq(pthread_create(&threads[i], nullptr, work, (void *)i), 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], nullptr);
}
