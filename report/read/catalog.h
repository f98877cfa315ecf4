/* The files that a command line stands for, each once, with what their headers say of their place in the run. */
#ifndef PROF_CATALOG_H
#define PROF_CATALOG_H

#include "base/intern.h"
#include "read/input.h"

struct source {
	const char *path;
	const char *program; /* the last part of its first argument */
	bool named;	     /* on the command line, rather than found in FILE.d/ */
	bool running;
	uint32_t run; /* the files of one run share a number, from 0 in the order named */
	uint32_t pid;
	int32_t rank;
	uint32_t flags; /* enum raw_flag */
	enum raw_end end_kind;
	uint64_t start_monotonic_ns;
	uint64_t start_ns, end_ns;  /* since its run began */
	struct raw_usage inherited; /* the counters that an earlier image had run up before its exec */
	struct raw_usage latest;
};

struct catalog {
	VEC(struct source) sources; /* by run, then by start */
	VEC(const char *) warnings; /* about files in FILE.d/ that cannot be used */
	struct interner texts;
};

/* A path is a profile, which brings its FILE.d/, or that folder, which brings FILE. Free the catalog in any case. */
[[nodiscard]] bool catalog_build(struct catalog *catalog, const char *const *paths, size_t count, struct error *err);
void catalog_free(struct catalog *catalog);

#endif
