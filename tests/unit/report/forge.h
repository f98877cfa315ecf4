/* Writes profiles by hand, so that tests know every number in them. Stacks are made of named regions, which need no
 * binary. Files go into a temporary folder that is the working directory, and is removed at exit. */
#ifndef PROF_TESTS_FORGE_H
#define PROF_TESTS_FORGE_H

#include "base/vec.h"
#include "model/flat.h"
#include "shared/layout.h"

#define MS 1000000ULL

struct forge {
	struct raw_header header;
	struct raw_thread thread; /* the one thread; rows add to its totals */
	VEC(char) body;
	struct interner paths;
	VEC(uint32_t) nodes; /* by path */
};

/* A process called `program` that exits with status 0 after a second. */
struct forge forge_start(const char *program, uint32_t pid);

/* Each returns a ref. A stack is written `main;parse;read`. */
uint32_t forge_chunk(struct forge *forge, uint32_t kind, const void *record, uint32_t size);
uint32_t forge_text(struct forge *forge, const char *text);
uint32_t forge_stack(struct forge *forge, const char *stack);
uint32_t forge_row(struct forge *forge, const char *stack, struct raw_row row);
uint32_t forge_time(struct forge *forge, const char *stack, uint64_t ns); /* in ticks of 4 ms */
uint32_t forge_bytes(struct forge *forge, const char *stack, uint64_t bytes);
void forge_census(struct forge *forge, uint64_t time_ns, uint64_t heap);
void forge_history(struct forge *forge, uint32_t row, uint32_t census, int64_t live);

void *forge_record(struct forge *forge, uint32_t ref); /* until the next record is added */
void forge_finish(struct forge *forge, const char *path);

/* `paths` are separated by spaces. The profile lasts until exit. NULL, with the message in forge_error, on failure. */
struct profile *forge_load(const char *paths, struct query query);
extern struct error forge_error;

struct flat_row forge_flat_row(const struct profile *profile, const char *name); /* zeros if it has none */

#endif
